//! The list of built-in models.

use super::{Model, barrage, boids, fluid, hit, life, particles, wave};
use crate::{Error, Result};

/// Every built-in model.
pub const MODELS: &[Model] = &[
    life::MODEL,
    wave::MODEL,
    boids::MODEL,
    hit::MODEL,
    particles::MODEL,
    barrage::MODEL,
    fluid::MODEL,
];

impl Model {
    /// The model of that name.
    pub fn named(name: &str) -> Result<&'static Self> {
        MODELS.iter().find(|model| model.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = MODELS.iter().map(|model| model.name).collect();
            Error::Input(format!("unknown model {name:?}; the models are {}", names.join(", ")))
        })
    }
}
