//! Life's rules, and the values of parameters from TOML.
#![no_main]

use teem::lattice::RuleOnBoard;
use teem::sims::{Parameters, Setting, barrage::Rules, boids::BoidsParams};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(rule) = text.parse::<RuleOnBoard>() {
        assert_eq!(rule.to_string().parse::<RuleOnBoard>().unwrap(), rule);
    }
    if let Ok(settings) = Setting::from_toml(text, "a.toml", "boids") {
        _ = BoidsParams::with(&settings);
        _ = Rules { params: Default::default(), patterns: Vec::new() }.set_all(&settings);
    }
});
