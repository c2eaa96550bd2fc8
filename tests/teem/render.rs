//! Known pixels of known scenes. A view is 64 pixels and 64 units across unless it says otherwise.

use teem::entities::PoolDesc;
use teem::glam::{IVec2, UVec2, Vec2, Vec3, Vec4, vec2, vec3, vec4};
use teem::gpu::{Buffer, Column, Gpu};
use teem::lattice::{Board, BoardDesc, Cells, Edges, LifeBoard, Rule};
use teem::render::{
    Camera, Canvas, Facing, Film, Image, Instances, Look, Mesh, Painter, Shape, Target, Vertex,
    View,
};
use teem::spatial::{ColliderDesc, GridDesc};
use teem::wgpu::{self, TextureFormat, util::DeviceExt};
use teem::world::{Pool, World};

use crate::common::{fails, gpu, new_gpu, wgsl};

teem::gpu_struct! {
    #[derive(Default)]
    struct Dot { radius: f32, at: Vec2, color: Vec3, velocity: Vec2 }
}

const CLEAR: [u8; 4] = [0; 4];
const RED: [u8; 4] = [255, 0, 0, 255];

fn flat() -> View {
    Camera::facing(Vec2::splat(64.0)).view(UVec2::splat(64))
}

fn shoot(gpu: &Gpu, view: View, draw: impl FnOnce(&mut Canvas) -> teem::Result<()>) -> Image {
    let image =
        Film::new(gpu, view.size, 1).unwrap().shoot_blocking(&view, Vec4::ZERO, draw).unwrap();
    assert!(
        image.pixels.iter().all(|pixel| pixel.iter().all(|&channel| channel <= pixel[3])),
        "premultiplied"
    );
    image
}

fn covered(image: &Image) -> usize {
    image.pixels.iter().filter(|pixel| pixel[3] > 127).count()
}

fn dots(gpu: &Gpu, dots: &[Dot]) -> (World, Pool<Dot>) {
    let mut world = World::new(gpu, 0);
    let pool = world.pool(PoolDesc::default()).unwrap();
    world.spawn_batch(pool, dots).unwrap();
    world.run_blocking(0, |_| Ok(())).unwrap();
    (world, pool)
}

/// A square that is not lit, from −1 to 1.
fn square(gpu: &Gpu) -> Mesh {
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
    Mesh::new(
        gpu,
        &corners.map(|(x, y)| Vertex {
            position: vec3(x, y, 0.0),
            normal: Vec3::ZERO,
            color: Vec4::ONE,
        }),
        &[0, 1, 2, 0, 2, 3],
    )
    .unwrap()
}

#[test]
fn a_pool_is_drawn_by_the_names_of_its_fields_without_its_dead_or_disabled() {
    let dot =
        |x, radius, color| Dot { radius, at: vec2(x, 16.0), color, velocity: Vec2::X * 240.0 };
    let (mut world, pool) = dots(
        gpu(),
        &[
            dot(-20.0, 4.0, Vec3::X),
            dot(0.0, 2.0, Vec3::Y),
            dot(20.0, 3.0, Vec3::Z),
            dot(10.0, 3.0, Vec3::ONE),
        ],
    );
    let all = world.read_blocking(pool).unwrap();
    world.set_enabled(pool, all[2].handle, false).and(world.despawn(pool, all[3].handle)).unwrap();
    world.run_blocking(0, |_| Ok(())).unwrap();
    let dots = Instances::of_pool(&world, pool, "at")
        .unwrap()
        .size("radius")
        .unwrap()
        .color("color")
        .unwrap()
        .velocity("velocity")
        .unwrap();
    let square = square(gpu());
    let draw = |canvas: &mut Canvas| {
        canvas.draw(&dots, &Look { shape: Shape::Mesh(&square), ..Default::default() })
    };

    let image = shoot(gpu(), flat(), draw);
    assert_eq!(
        (covered(&image), image.pixel(8, 12), image.pixel(7, 12), image.pixel(32, 16)),
        (64 + 16, RED, CLEAR, [0, 255, 0, 255])
    );
    let earlier = shoot(gpu(), View { lag: 1.0 / 120.0, ..flat() }, draw);
    assert_eq!((earlier.pixel(6, 12), earlier.pixel(14, 12)), (RED, CLEAR));
    fails(Instances::of_pool(&world, pool, "radius"), &["`radius`", "vec3f or vec2f", "at: vec2f"]);
}

#[test]
fn balls_are_round_and_the_nearer_one_wins_in_any_order() {
    let ball = |z, color| Look { size: 20.0, offset: Vec3::Z * z, color, ..Default::default() };
    for looks in [
        [ball(5.0, vec4(1.0, 0.0, 0.0, 1.0)), ball(0.0, Vec4::ONE)],
        [ball(0.0, Vec4::ONE), ball(5.0, vec4(1.0, 0.0, 0.0, 1.0))],
    ] {
        let image = shoot(gpu(), flat(), |canvas| {
            looks.iter().try_for_each(|look| canvas.draw(&Instances::one(), look))
        });
        let ([red, green, ..], lit, shaded) =
            (image.pixel(32, 32), image.pixel(22, 22), image.pixel(42, 42));
        assert!(red > 180 && green < 10 && lit[0] > 2 * shaded[0] && image.pixel(14, 14) == CLEAR);
        assert!((1230..1330).contains(&covered(&image)), "{}", covered(&image));
    }
}

#[test]
fn a_shield_glows_by_its_formula_and_a_glow_fades_to_nothing() {
    let white = |shape, size| {
        shoot(gpu(), flat(), |canvas| {
            canvas.draw(
                &Instances::one(),
                &Look { shape, size, color: Vec4::ONE.with_w(0.5), ..Default::default() },
            )
        })
    };
    let shield = white(Shape::Shield, 30.0);
    for x in [32, 50, 57, 60] {
        let facing = (1.0 - vec2(x as f32 - 31.5, 0.5).length_squared() / 900.0).sqrt();
        assert!(
            (f32::from(shield.pixel(x, 32)[3]) - 127.5 * (1.0 - facing).powi(2)).abs() < 1.5,
            "at {x}"
        );
    }
    let alphas = [32, 37, 42, 53].map(|x| white(Shape::Glow, 5.0).pixel(x, 32)[3]);
    assert!(alphas.is_sorted_by(|a, b| a > b) && alphas[0] >= 127 && alphas[3] == 0, "{alphas:?}");
}

#[test]
fn meshes_and_sprites_turn_and_wobble() {
    let square = square(gpu());
    let needle =
        Look { shape: Shape::Mesh(&square), stretch: vec3(30.0, 1.0, 1.0), ..Default::default() };
    for (look, [x, y]) in [
        (Look { facing: Facing::At(Vec3::Y), ..needle }, [32, 4]),
        (Look { facing: Facing::Along(vec3(1.0, 1.0, 0.0)), ..needle }, [50, 13]),
        // A quarter of a radian, so 7 up in 27 along.
        (Look { wobble: Some(std::f32::consts::PI / 6.0), ..needle }, [59, 25]),
    ] {
        let image = shoot(gpu(), flat(), |canvas| canvas.draw(&Instances::one(), &look));
        assert_eq!((image.pixel(x, y), image.pixel(59, 32)), ([255; 4], CLEAR));
    }

    let descriptor = texture(TextureFormat::Rgba8Unorm, 2, 1, wgpu::TextureUsages::TEXTURE_BINDING);
    let texels = [RED, [0, 0, 255, 51], [255; 4], [255; 4]];
    let sprite = gpu()
        .device()
        .create_texture_with_data(
            gpu().queue(),
            &descriptor,
            Default::default(),
            texels.as_flattened(),
        )
        .create_view(&Default::default());
    let image = shoot(gpu(), flat(), |canvas| {
        canvas.draw(
            &Instances::one(),
            &Look { shape: Shape::Sprite(&sprite), size: 16.0, ..Default::default() },
        )
    });
    assert_eq!(
        [image.pixel(18, 18), image.pixel(45, 18), image.pixel(18, 45), image.pixel(8, 8)],
        [RED, [0, 0, 51, 51], [255; 4], CLEAR]
    );
}

fn texture(
    format: TextureFormat,
    side: u32,
    sample_count: u32,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    let size = wgpu::Extent3d { width: side, height: side, depth_or_array_layers: 1 };
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

#[test]
fn a_callers_own_pass_gets_the_same_colours_in_any_format() {
    let (gpu, usage) = (gpu(), wgpu::TextureUsages::RENDER_ATTACHMENT);
    let (square, positions) =
        (square(gpu), Buffer::from_slice(gpu, "points", &[vec4(9.0, 16.0, 0.0, 9.0)]).unwrap());
    let instances = Instances::at(&Column::<Vec2>::new(&positions, 16, 4, 1).unwrap()).unwrap();
    let look = Look {
        shape: Shape::Mesh(&square),
        size: 8.0,
        color: vec4(1.0, 0.4, 0.0, 1.0),
        ..Default::default()
    };
    for (target, expected) in [
        (Target::new(TextureFormat::Bgra8Unorm), [0, 102, 255, 255]),
        (
            Target {
                depth: Some(TextureFormat::Depth24PlusStencil8),
                is_depth_reversed: true,
                samples: 4,
                ..Target::new(TextureFormat::Rgba8UnormSrgb)
            },
            [255, 102, 0, 255],
        ),
    ] {
        let attachment = |format, samples, usage| {
            gpu.device()
                .create_texture(&texture(format, 64, samples, usage))
                .create_view(&Default::default())
        };
        let picture = attachment(target.format, 1, usage | wgpu::TextureUsages::COPY_SRC);
        let multisampled =
            (target.samples > 1).then(|| attachment(target.format, target.samples, usage));
        let depth = target.depth.map(|format| attachment(format, target.samples, usage));
        let (mut painter, pixels) = (
            Painter::new(gpu, target).unwrap(),
            Buffer::<u32>::new(gpu, "pixels", 64 * 64).unwrap(),
        );
        gpu.run_blocking(|recorder| {
            painter.prepare(recorder, &flat(), |canvas| canvas.draw(&instances, &look))?;
            painter.render(&mut recorder.encoder().begin_render_pass(
                &wgpu::RenderPassDescriptor {
                    color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                        view: multisampled.as_ref().unwrap_or(&picture),
                        depth_slice: None,
                        resolve_target: multisampled.as_ref().map(|_| &picture),
                        ops: Default::default(),
                    })],
                    depth_stencil_attachment: depth.as_ref().map(|view| {
                        wgpu::RenderPassDepthStencilAttachment {
                            view,
                            depth_ops: Some(Default::default()),
                            stencil_ops: None,
                        }
                    }),
                    ..Default::default()
                },
            ));
            let (layout, picture) = (
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() },
                picture.texture(),
            );
            recorder.encoder().copy_texture_to_buffer(
                picture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer: pixels.raw(), layout },
                picture.size(),
            );
            Ok(())
        })
        .unwrap();
        let pixels = pixels.read_blocking(gpu).unwrap();
        let found = pixels[32 * 64 + 48].to_le_bytes();
        assert!(
            pixels[32 * 64 + 30] == 0
                && found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1),
            "{target:?}: {found:?}"
        );
    }
    fails(Painter::new(gpu, Target::new(TextureFormat::R32Uint)), &["R32Uint"]);
    fails(
        Painter::new(gpu, Target { samples: 3, ..Target::new(TextureFormat::Rgba8Unorm) }),
        &["3 samples"],
    );
    fails(Film::new(gpu, UVec2::new(8193, 1), 1), &["8192", "max_texture_dimension_2d"]);
}

#[test]
fn life_shows_each_cell_and_their_density_when_zoomed_out() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 16, ..Default::default() };
    let gpu = Gpu::with_limits_blocking(limits).unwrap();
    let mut board = LifeBoard::new(
        &gpu,
        &BoardDesc { size: UVec2::splat(1024), edges: Edges::Dead },
        Rule::LIFE,
    )
    .unwrap();
    assert_eq!(board.buffers().unwrap().len(), 2);
    let (glider, block) = (
        Cells::from_rows(&[".O.", "..O", "OOO"]).unwrap(),
        Cells::from_rows(&["OOOOOOOOOOOOOOOO"; 16]).unwrap(),
    );
    gpu.run_blocking(|recorder| {
        board.stamp(recorder, &glider, IVec2::splat(511)).and(board.stamp(
            recorder,
            &block,
            IVec2::new(32, 1008),
        ))
    })
    .unwrap();

    let near = shoot(&gpu, flat(), |canvas| canvas.life(&mut board));
    let alive: Vec<_> = (0..64 * 64)
        .filter(|&index| near.pixels[index][3] > 0)
        .map(|index| (index % 64, index / 64))
        .collect();
    assert_eq!(alive, [(32, 31), (33, 32), (31, 33), (32, 33), (33, 33)]);
    let far = shoot(&gpu, Camera::facing(Vec2::splat(1024.0)).view(UVec2::splat(64)), |canvas| {
        canvas.life(&mut board)
    });
    let alphas = [(2, 63), (32, 32), (32, 31), (31, 31)].map(|(x, y)| far.pixel(x, y)[3]);
    assert!(alphas.is_sorted_by(|a, b| a > b) && alphas[0] == 255 && alphas[3] == 0, "{alphas:?}");
}

#[test]
fn a_board_takes_a_users_colours_and_their_mean_when_zoomed_out() {
    let mut board =
        Board::<f32>::new(gpu(), &BoardDesc { size: UVec2::splat(2), edges: Edges::Dead }).unwrap();
    gpu()
        .run_blocking(|recorder| board.write(recorder, UVec2::ZERO, 2, &[1.0, 0.6, 0.0, 0.0]))
        .unwrap();
    let colors = wgsl("fn color(heat: f32) -> vec4f { return vec4(1.0, 0.0, 0.0, heat); }");
    let mut picture = |side| {
        shoot(gpu(), Camera::facing(Vec2::splat(2.0)).view(UVec2::splat(side)), |canvas| {
            canvas.board(&mut board, &colors)
        })
        .pixels
    };
    assert_eq!(
        (picture(2), picture(1)),
        (vec![RED, [153, 0, 0, 153], CLEAR, CLEAR], vec![[102, 0, 0, 102]])
    );
    let wrong = |canvas: &mut Canvas| {
        canvas.board(&mut board, &wgsl("\nfn color(heat: u32) -> vec4f { return vec4(1.0); }"))
    };
    fails(
        Film::new(gpu(), UVec2::ONE, 1).unwrap().shoot_blocking(&flat(), Vec4::ZERO, wrong),
        &["test.wgsl:2", "color(cell: f32)"],
    );
}

#[test]
fn wires_outline_occupied_cells_and_colliders_which_are_lit_on_contact() {
    let dot = |x, y, layer| Dot {
        radius: 6.5,
        at: vec2(x, y),
        color: Vec3::splat(layer),
        ..Default::default()
    };
    let (mut world, pool) = dots(
        gpu(),
        &[dot(-20.0, 20.0, 1.0), dot(20.0, 20.0, 2.0), dot(-5.0, -20.0, 1.0), dot(5.0, -20.0, 1.0)],
    );
    let grid = world
        .grid(pool, "at", GridDesc { radius: 8.0, cell_width: Vec3::ONE, ..Default::default() })
        .unwrap();
    let collider = wgsl(
        "fn collider(me: Dot) -> Collider { var it = circle(me.at, me.radius); it.layers = u32(me.color.x); return it; }",
    );
    let circles = world
        .colliders::<_, ()>(pool, collider, ColliderDesc { dimensions: 2, ..Default::default() })
        .unwrap();
    let contacts = world.contacts(circles, 16).unwrap();
    world
        .run_blocking(1, |step| {
            step.build(grid).and(step.build_colliders(circles, &())).and(step.collide(contacts))
        })
        .unwrap();

    let image = shoot(gpu(), flat(), |canvas| canvas.pool_colliders(&world, circles));
    let in_row = |y, xs: std::ops::Range<u32>| {
        xs.map(|x| image.pixel(x, y)).find(|pixel| *pixel != CLEAR).unwrap()
    };
    let (first_layer, second_layer, touching) =
        (in_row(9, 0..10), in_row(9, 40..50), in_row(49, 15..25));
    assert!(
        first_layer != second_layer && first_layer[3] < 255 && touching == [255; 4],
        "{first_layer:?} {second_layer:?} {touching:?}"
    );

    // The second is in the cell from 16 to 24 on both axes.
    let image = shoot(gpu(), flat(), |canvas| canvas.pool_cells(&world, grid));
    let drawn: Vec<_> = (32..64).filter(|&x| image.pixel(x, 12) != CLEAR).collect();
    assert_eq!(drawn, [48, 56]);
}

#[test]
fn a_steady_frame_allocates_nothing_and_reads_nothing_back() {
    let gpu = new_gpu();
    let (world, pool) = dots(&gpu, &[Dot::default(); 1000]);
    let mut film = Film::new(&gpu, UVec2::splat(64), 1).unwrap();
    let mut frame = || {
        let draw = |canvas: &mut Canvas| {
            canvas.draw(&Instances::of_pool(&world, pool, "at")?, &Look::default())
        };
        gpu.run_blocking(|recorder| film.expose(recorder, &flat(), Vec4::ZERO, draw))
            .map(|()| gpu.usage())
            .map(|usage| (usage.bytes, usage.allocations, usage.work.dispatches))
            .unwrap()
    };
    let first = frame();
    assert_eq!([frame(), frame()], [first; 2]);
}

#[test]
fn cameras_keep_what_is_under_the_pointer() {
    let size = UVec2::new(800, 500);
    for mut camera in [Camera::facing(Vec2::splat(10.0)), Camera::around(10.0)] {
        let (from, to) = (vec2(0.1, -0.1), vec2(0.2, 0.05));
        let held = camera.view(size).ray(from).nearest_to(Vec3::ZERO);
        camera.drag(camera.view(size).ray(from), camera.view(size).ray(to));
        if matches!(camera, Camera::Flat { .. }) {
            camera.zoom(3.0, camera.view(size).ray(to));
        }
        let view = camera.view(size);
        assert!(
            (view.projection * view.eye_from_world)
                .project_point3(held)
                .truncate()
                .abs_diff_eq(to, 0.002),
            "{camera:?}"
        );
    }
    let (mut camera, eye) =
        (Camera::around(10.0), |camera: Camera| camera.view(size).ray(Vec2::ZERO).origin);
    let before = eye(camera);
    camera.fly(vec2(1.0, 0.5), Vec3::ZERO);
    assert!(eye(camera).abs_diff_eq(before, 1e-4));
}
