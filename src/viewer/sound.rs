//! Sounds for events, made from nothing.

use std::f32::consts::TAU;
use std::num::NonZero;

use crate::entities::Random;
use crate::sims::ModelEvent;

const SAMPLE_RATE: u32 = 44_100;

pub(super) struct Speaker(rodio::MixerDeviceSink);

impl Speaker {
    /// `None` where there is no audio device.
    pub fn open() -> Option<Self> {
        let mut sink = rodio::DeviceSinkBuilder::open_default_sink().ok()?;
        sink.log_on_drop(false);
        Some(Self(sink))
    }

    /// Plays the first event of each kind, because a thousand at once would only be loud.
    pub fn play(&self, events: &[ModelEvent]) {
        let firsts = events.iter().enumerate().filter(|(index, event)| {
            events[..*index].iter().all(|earlier| earlier.kind != event.kind)
        });
        let (channels, rate) =
            (NonZero::new(2).expect("not zero"), NonZero::new(SAMPLE_RATE).expect("not zero"));
        firsts.for_each(|(_, event)| {
            self.0.mixer().add(rodio::buffer::SamplesBuffer::new(channels, rate, samples(event)))
        });
    }
}

/// Left and right in turn: a tone that slides down, mixed with noise, from the side where it happened.
fn samples(event: &ModelEvent) -> Vec<f32> {
    let (seconds, [high, low], noisiness, loudness) = match event.kind {
        "shot" => (0.12, [1400.0, 300.0], 0.0, 0.12),
        "kill" => (0.6, [140.0, 35.0], 0.8, 0.5),
        "hurt" => (0.18, [180.0, 70.0], 0.25, 0.4),
        "game_over" => (1.6, [440.0, 40.0], 0.4, 0.5),
        _ => (0.15, [990.0, 880.0], 0.05, 0.15),
    };
    let (length, random) = ((seconds * SAMPLE_RATE as f32) as u32, Random::new(0, event.step, 0));
    let (right, left) = (TAU / 8.0 * (1.0 + (event.position.x / 50.0).clamp(-1.0, 1.0))).sin_cos();
    let (mut turns, mut rumble) = (0.0, 0.0);
    let sample = |index: u32| {
        let through = index as f32 / length as f32;
        turns += high * f32::powf(low / high, through) / SAMPLE_RATE as f32;
        rumble += (2.0 * random.float(index, 0) - 1.0 - rumble) * (0.3 - 0.27 * through);
        let envelope = (index as f32 / 100.0).min(1.0) * (1.0 - through).powi(2);
        let value = loudness
            * envelope
            * ((1.0 - noisiness) * (TAU * turns).sin() + noisiness * 2.0 * rumble);
        [value * left, value * right]
    };
    (0..length).flat_map(sample).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_comes_from_its_side_and_never_clips() {
        for kind in ["shot", "kill", "hurt", "game_over", "hit"] {
            let samples = samples(&ModelEvent {
                step: 1,
                kind,
                id: 0,
                other: 0,
                position: glam::Vec3::X * 40.0,
            });
            let [left, right] = [0, 1].map(|side| {
                samples[side..].iter().step_by(2).fold(0.0, |peak, sample| sample.abs().max(peak))
            });
            assert!(right > 4.0 * left && (0.05..1.0).contains(&right), "{kind}: {left}, {right}");
        }
    }
}
