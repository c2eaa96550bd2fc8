//! Fixed steps at any frame rate.

/// A frame that takes longer than this is followed by one with fewer steps.
const LONGEST_FRAME: f32 = 1.0 / 8.0;
/// A frame is one submit, and Metal allows only so many passes in that.
const MOST_STEPS: u64 = 128;

#[derive(Default)]
pub(super) struct Pace {
    /// The part of a step that time has run ahead of the last one.
    ahead: f32,
    last_steps: u64,
}

impl Pace {
    /// The steps for a frame that comes `seconds` after the last. A device that cannot keep up
    /// runs slowly, rather than ever further behind.
    pub fn steps(&mut self, seconds: f32, speed: f32) -> u64 {
        let most = if seconds > LONGEST_FRAME {
            (self.last_steps / 2).max(1)
        } else {
            (2 * self.last_steps + 8).min(MOST_STEPS)
        };
        self.ahead += 60.0 * seconds * speed;
        self.last_steps = (self.ahead as u64).min(most);
        self.ahead = if self.ahead as u64 > most { 0.999 } else { self.ahead.fract() };
        self.last_steps
    }

    /// The simulated seconds by which a frame is drawn before the last step.
    pub fn lag(&self) -> f32 {
        (1.0 - self.ahead) / 60.0
    }
}

#[cfg(test)]
mod tests {
    use super::Pace;

    #[test]
    fn drawn_time_follows_the_clock_at_any_frame_rate() {
        for rate in [10, 24, 60, 144] {
            let (mut pace, mut steps) = (Pace::default(), 0);
            for frame in 1..=2 * rate {
                steps += pace.steps(1.0 / rate as f32, 1.0);
                let drawn = (steps + 1) as f32 / 60.0 - pace.lag();
                assert!(
                    (drawn - frame as f32 / rate as f32).abs() < 1e-4,
                    "frame {frame} at {rate}"
                );
            }
        }
    }

    #[test]
    fn slow_frames_come_down_to_one_step() {
        let mut pace = Pace { ahead: 0.0, last_steps: 8 };
        assert_eq!([(); 5].map(|()| pace.steps(0.5, 1.0)), [4, 2, 1, 1, 1]);
    }
}
