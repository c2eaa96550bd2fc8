//! Scenery that follows Bevy's transforms.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use teem::spatial::{Body, Obstacle, Pose};

use crate::Teem;

/// Obstacles in [`Teem::scenery`] that move as this entity does, and leave with it. They are built
/// again if they or its scale change. A capsule stays round, and a box square, under any scale.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
pub struct SceneryBody(pub Vec<Obstacle>);

impl SceneryBody {
    /// The triangles of a mesh.
    pub fn of_mesh(mesh: &Mesh) -> Result<Self> {
        Ok(Self(mesh.triangles()?.map(|triangle| Obstacle::Triangle(triangle.vertices)).collect()))
    }
}

fn scaled(obstacle: &Obstacle, scale: Vec3) -> Obstacle {
    match *obstacle {
        Obstacle::Plane { point, normal } => {
            Obstacle::Plane { point: point * scale, normal: normal / scale }
        }
        Obstacle::Box { pose, half_size } => Obstacle::Box {
            pose: Pose { position: pose.position * scale, ..pose },
            half_size: half_size
                * Vec3::from(Vec3::AXES.map(|axis| (pose.rotation * axis * scale).length())),
        },
        Obstacle::Capsule { ends, radius } => Obstacle::Capsule {
            ends: ends.map(|end| end * scale),
            radius: radius * scale.abs().max_element(),
        },
        Obstacle::Triangle(corners) => Obstacle::Triangle(corners.map(|corner| corner * scale)),
    }
}

/// `placed` has the number of each entity's body, and the scale that it was built at.
pub(crate) fn follow(
    mut teem: ResMut<Teem>,
    bodies: Query<(Entity, Ref<SceneryBody>)>,
    // A `GlobalTransform` would be a frame old.
    transforms: TransformHelper,
    mut placed: Local<EntityHashMap<(u32, Vec3)>>,
) {
    let scenery = teem.scenery;
    for (_, (number, _)) in placed.extract_if(|&entity, _| !bodies.contains(entity)) {
        let outcome = teem.remove_body(scenery, number);
        teem.report(outcome);
    }
    for (entity, body) in &bodies {
        let Ok(transform) = transforms.compute_global_transform(entity) else { continue };
        let (scale, rotation, position) = transform.to_scale_rotation_translation();
        let pose = Pose { position, rotation };
        let mut place = || match placed.get(&entity).copied() {
            Some((number, built))
                if !body.is_changed() && (scale / built).abs_diff_eq(Vec3::ONE, 1e-4) =>
            {
                teem.move_body(scenery, number, pose)
            }
            earlier => {
                let shape = Body::new(&Vec::from_iter(body.0.iter().map(|it| scaled(it, scale))))?;
                placed.insert(entity, (teem.add_body(scenery, &shape, pose)?, scale));
                earlier.map_or(Ok(()), |(number, _)| teem.remove_body(scenery, number))
            }
        };
        let outcome = place();
        teem.report(outcome);
    }
}
