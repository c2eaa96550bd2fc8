//! Drawing instances as balls, glows, sprites and meshes.

use glam::{Vec3, Vec4};
use wgpu::{PrimitiveTopology, VertexAttribute, VertexStepMode};

use super::painter::Stroke;
use super::target::{Blend, Style};
use super::{Canvas, Facing, Instances, Look, Shape, Tint, Vertex};
use crate::entities::Flag;
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Shader, library};
use crate::{Result, gpu_struct};

/// Those before it are a mesh's.
const FIRST_INSTANCE_LOCATION: u32 = 3;

gpu_struct! {
    /// A [`Look`]. An instance faces `facing + velocity * by_velocity - position * by_position`.
    struct Manner {
        color: Vec4,
        stretch: Vec3,
        size: f32,
        offset: Vec3,
        speed: f32,
        facing: Vec3,
        by_velocity: f32,
        top: Vec3,
        by_position: f32,
        tint_by_heading: f32,
        tint_by_place: f32,
        // Of the wobble, in radians, and its time.
        wobble: glam::Vec2,
        // Of a trail: the time now, and how fast it fades.
        fading: glam::Vec2,
        dusk: f32,
    }
}

impl Look<'_> {
    fn manner(&self, instances: &Instances) -> Manner {
        let Self { color, stretch, size, offset, speed, top, .. } = *self;
        let (facing, by_velocity, by_position) = match self.facing {
            Facing::Velocity => (Vec3::ZERO, 1.0, 0.0),
            Facing::Along(direction) => (direction, 0.0, 0.0),
            Facing::At(point) => (point, 0.0, 1.0),
        };
        let (tint_by_heading, tint_by_place) = match self.tint {
            Tint::None => (0.0, 0.0),
            Tint::Heading => (1.0, 0.0),
            Tint::Place(distance) => (0.0, 1.0 / distance.max(1e-30)),
        };
        let wobble = self.wobble.map_or(glam::Vec2::ZERO, |time| glam::Vec2::new(0.25, time));
        let dusk = self.dusk.map_or(0.0, |distance| 1.0 / distance.max(1e-30));
        Manner {
            color,
            stretch,
            size,
            offset,
            speed,
            facing,
            by_velocity,
            top,
            by_position,
            tint_by_heading,
            tint_by_place,
            wobble,
            fading: instances.fading,
            dusk,
        }
    }
}

impl Canvas<'_, '_> {
    /// Draws each of `instances`. If only the GPU knows how many they are, the draw is indirect.
    pub fn draw(&mut self, instances: &Instances, look: &Look) -> Result<()> {
        self.offer_to_picker(instances, look)?;
        match look.is_transparent {
            true => self.back_to_front(instances).and_then(|it| self.draw_shapes(&it, look, false)),
            false => self.draw_shapes(instances, look, false),
        }
    }

    /// With `as_splats`, they are spheres of liquid whatever the look's shape.
    pub(super) fn draw_shapes(
        &mut self,
        instances: &Instances,
        look: &Look,
        as_splats: bool,
    ) -> Result<()> {
        let mut bindings = Bindings::new().value("manner", &look.manner(instances));
        let (mut layouts, mut buffers) = (Vec::new(), Vec::new());
        let quad = |vertex, fragment, blend| {
            ([vertex, fragment], PrimitiveTopology::TriangleStrip, blend, 4)
        };
        let (entry_points, topology, blend, vertices) = match look.shape {
            _ if as_splats => quad("place_splat", "paint_splat", Blend::Splat),
            Shape::Ball => quad("place_ball", "paint_ball", Blend::Solid),
            Shape::Glow => quad("place_glow", "paint_glow", Blend::Light),
            Shape::Shield => quad("place_ball", "paint_shield", Blend::Light),
            Shape::Line => quad("place_line", "paint_line", Blend::Veil),
            Shape::Sprite(picture) => {
                bindings = bindings
                    .texture("sprite", picture)
                    .sampler("sprite_sampler", &self.painter.sampler);
                quad("place_sprite", "paint_sprite", Blend::Veil)
            }
            Shape::Mesh(mesh) => {
                let attributes = [
                    (wgpu::VertexFormat::Float32x3, 0),
                    (wgpu::VertexFormat::Float32x3, 1),
                    (wgpu::VertexFormat::Float32x4, 2),
                ];
                let attributes = attributes.map(|(format, place)| VertexAttribute {
                    format,
                    offset: 16 * u64::from(place),
                    shader_location: place,
                });
                layouts.push((Buffer::<Vertex>::STRIDE, VertexStepMode::Vertex, attributes.into()));
                buffers.push((mesh.vertices.raw().clone(), 0));
                let blend = if mesh.topology == PrimitiveTopology::LineList {
                    Blend::Veil
                } else {
                    Blend::Solid
                };
                (["place_mesh", "paint_mesh"], mesh.topology, blend, mesh.vertices.len())
            }
        };
        let blend = if blend == Blend::Solid && look.is_transparent { Blend::Veil } else { blend };
        if let Some(records) = &instances.records {
            let (stride, most) =
                (records.stride, self.recorder.gpu().limits().max_vertex_buffer_array_stride);
            ensure!(
                stride <= most,
                "drawing records of {stride} bytes needs that max_vertex_buffer_array_stride, but the device's is {most}"
            );
            let attributes = (FIRST_INSTANCE_LOCATION..).zip(&instances.attributes);
            let attributes = attributes.map(|(shader_location, &(_, format, offset))| {
                VertexAttribute { format, offset: offset.into(), shader_location }
            });
            layouts.push((stride.into(), VertexStepMode::Instance, attributes.collect()));
            buffers.push((records.words.raw().clone(), records.start));
        }
        self.add(Stroke {
            style: Style {
                entry_points,
                topology,
                blend,
                is_on_top: look.is_on_top,
                buffers: layouts,
            },
            variant: instances.attributes.iter().map(|(wgsl, ..)| *wgsl).collect(),
            shader: &|| shader(instances),
            bindings,
            buffers,
            vertices,
            amount: instances.amount.clone(),
        })
    }
}

fn shader(instances: &Instances) -> Shader {
    let (mut declare, mut read) = (String::new(), String::new());
    for (location, (wgsl, format, _)) in (FIRST_INSTANCE_LOCATION..).zip(&instances.attributes) {
        let kind = if *format == wgpu::VertexFormat::Uint32 { "vec4u" } else { "vec4f" };
        declare += &format!("@location({location}) field{location}: {kind}, ");
        read += &format!("{}; ", wgsl.replace("read", &format!("fields.field{location}")));
    }
    Shader::new("shapes")
        .declare::<Manner>()
        .import(crate::spatial::Collider::wgsl())
        .define("ENTITY_DISABLED", Flag::Disabled as u32)
        .source(
            library!("render/instance.wgsl")
                .replacing("DECLARE_FIELDS", &declare)
                .replacing("READ_FIELDS", &read),
        )
        .source(library!("render/quads.wgsl"))
        .source(library!("render/splats.wgsl"))
        .source(library!("render/line.wgsl"))
        .source(library!("render/mesh.wgsl"))
}
