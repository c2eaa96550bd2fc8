//! Emitters of particles that follow Bevy's transforms.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use teem::gpu::Recorder;
use teem::sims::particles::{Effect, Emitter, EmitterId, Group};

use crate::Teem;

/// Gives off an effect from this entity's position. When it is changed or removed, the particles
/// that it has given off live out their lives.
#[derive(Component, Clone, Debug)]
#[require(Transform)]
pub struct ParticleEmitter(pub Effect);

#[derive(Clone, Copy)]
pub(crate) struct Emission {
    emitter: EmitterId,
    group: Group,
    is_endless: bool,
}

pub(crate) fn follow(
    mut teem: ResMut<Teem>,
    emitters: Query<(Entity, Ref<ParticleEmitter>, &GlobalTransform)>,
    time: Res<Time<Virtual>>,
    mut going: Local<EntityHashMap<Emission>>,
    mut ending: Local<Vec<Emission>>,
) {
    let particles = &mut teem.particles;
    let is_over =
        |entity| emitters.get(entity).ok().is_none_or(|(_, effect, _)| effect.is_changed());
    for (_, emission) in going.extract_if(|&entity, _| is_over(entity)) {
        // A burst may have ended by itself.
        _ = particles.stop(emission.group);
        ending.push(emission);
    }
    for emission in
        Vec::from_iter(ending.extract_if(.., |it| it.is_endless || !particles.has(it.group)))
    {
        _ = particles.remove_emitter(emission.emitter);
    }

    for (entity, effect, transform) in &emitters {
        let (particles, place) =
            (&mut teem.particles, Emitter { position: transform.translation() });
        let outcome = match going.get(&entity) {
            Some(emission) => particles.set_emitter(emission.emitter, place),
            None if effect.is_changed() => {
                let (emitter, is_endless) = (particles.add_emitter(place), effect.0.life.is_none());
                match particles.emit(emitter, &effect.0) {
                    Ok(group) => {
                        going.insert(entity, Emission { emitter, group, is_endless });
                        Ok(())
                    }
                    Err(error) => particles.remove_emitter(emitter).and(Err(error)),
                }
            }
            None => Ok(()),
        };
        teem.report(outcome);
    }

    if teem.particles.count() > 0 {
        let outcome = teem.record(|Teem { world, particles, .. }, encoder| {
            particles.advance(&mut Recorder::new(world.gpu(), encoder), time.delta_secs())
        });
        teem.report(outcome);
    }
}
