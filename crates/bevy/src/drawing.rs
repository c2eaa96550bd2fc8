//! Drawing into Bevy's cameras: prepared as a frame is extracted, and drawn between its opaque and transparent passes.

use bevy::camera::{MainPassResolutionOverride, Viewport};
use bevy::core_pipeline::core_2d::{
    CORE_2D_DEPTH_FORMAT, main_opaque_pass_2d, main_transparent_pass_2d,
};
use bevy::core_pipeline::core_3d::{
    CORE_3D_DEPTH_FORMAT, main_opaque_pass_3d, main_transparent_pass_3d,
};
use bevy::core_pipeline::{Core2d, Core2dSystems, Core3d, Core3dSystems};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::camera::{CameraMainPassTextureFormats, ExtractedCamera, extract_cameras};
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::sync_world::RenderEntity;
use bevy::render::view::{ViewDepthStencilTexture, ViewTarget};
use bevy::render::{MainWorld, RenderApp};
use teem::gpu::Recorder;
use teem::render::{Painter, Target, View};
use teem::wgpu::{RenderPassDescriptor, StoreOp};

use crate::Teem;

/// Marks a 2D or 3D camera that draws teem's world.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TeemCamera;

/// By the camera's entity in the render world.
#[derive(Resource, Default)]
struct Painters(EntityHashMap<(Target, Painter)>);

pub(crate) fn add_to(app: &mut App) {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
    let in_2d = draw.after(main_opaque_pass_2d).before(main_transparent_pass_2d);
    let in_3d = draw.after(main_opaque_pass_3d).before(main_transparent_pass_3d);
    render_app
        .init_resource::<Painters>()
        .add_systems(ExtractSchedule, prepare.after(extract_cameras))
        .add_systems(Core2d, in_2d.in_set(Core2dSystems::MainPass))
        .add_systems(Core3d, in_3d.in_set(Core3dSystems::MainPass));
}

type Cameras = QueryState<
    (
        &'static RenderEntity,
        &'static Camera,
        &'static GlobalTransform,
        &'static Msaa,
        Has<Camera2d>,
    ),
    With<TeemCamera>,
>;

fn prepare(
    mut ecs: ResMut<MainWorld>,
    formats: Res<CameraMainPassTextureFormats>,
    mut painters: ResMut<Painters>,
    mut cameras: Local<Option<Cameras>>,
) {
    let cameras = cameras.get_or_insert_with(|| ecs.query_filtered());
    ecs.try_resource_scope(|ecs, mut teem: Mut<Teem>| {
        if ecs.resource::<Time<Virtual>>().is_paused() {
            // So that what systems spawn is seen.
            let outcome = teem.ask(|_| Ok(()));
            teem.report(outcome);
        }
        let clock = ecs.resource::<Time<Fixed>>();
        let lag = clock.timestep().saturating_sub(clock.overstep()).as_secs_f32();
        let mut earlier = std::mem::take(&mut painters.0);
        for (entity, camera, transform, msaa, is_2d) in cameras.iter(ecs) {
            let (Some(&format), Some(size)) =
                (formats.get(&entity.id()), camera.physical_viewport_size())
            else {
                continue;
            };
            let depth = Some(if is_2d { CORE_2D_DEPTH_FORMAT } else { CORE_3D_DEPTH_FORMAT });
            let target = Target { format, depth, is_depth_reversed: true, samples: msaa.samples() };
            let view = View {
                lag,
                ..View::new(transform.to_matrix().inverse(), camera.clip_from_view(), size)
            };
            let painter = match earlier.remove(&entity.id()).filter(|(known, _)| *known == target) {
                Some((_, painter)) => Ok(painter),
                None => Painter::new(teem.gpu(), target),
            };
            let outcome = painter.and_then(|painter| {
                let (_, painter) = painters.0.entry(entity.id()).or_insert((target, painter));
                paint(&mut teem, painter, &view, ecs)
            });
            teem.report(outcome);
        }
        teem.gpu().flush();
    });
}

fn paint(teem: &mut Teem, painter: &mut Painter, view: &View, ecs: &World) -> teem::Result<()> {
    teem.record(|Teem { world, drawers, particles, particle_look, .. }, encoder| {
        painter.prepare(&mut Recorder::new(world.gpu(), encoder), view, |canvas| {
            drawers.iter_mut().try_for_each(|draw| draw(world, canvas, ecs))?;
            // They are on the frame's own clock.
            canvas.view.lag = 0.0;
            if particles.count() > 0 { particles.draw(canvas, particle_look) } else { Ok(()) }
        })
    })
}

fn draw(
    view: ViewQuery<(
        &ExtractedCamera,
        &ViewTarget,
        &ViewDepthStencilTexture,
        Option<&MainPassResolutionOverride>,
    )>,
    painters: Res<Painters>,
    mut context: RenderContext,
) {
    let Some((_, painter)) = painters.0.get(&view.entity()) else { return };
    let (camera, target, depth, resolution) = view.into_inner();
    let mut pass = context.command_encoder().begin_render_pass(&RenderPassDescriptor {
        label: Some("teem"),
        color_attachments: &[Some(target.get_color_attachment())],
        depth_stencil_attachment: Some(depth.get_attachment(StoreOp::Store)),
        ..default()
    });
    if let Some(viewport) =
        Viewport::from_viewport_and_override(camera.viewport.as_ref(), resolution)
    {
        let (corner, size) =
            (viewport.physical_position.as_vec2(), viewport.physical_size.as_vec2());
        pass.set_viewport(
            corner.x,
            corner.y,
            size.x,
            size.y,
            viewport.depth.start,
            viewport.depth.end,
        );
    }
    painter.render(&mut pass);
}
