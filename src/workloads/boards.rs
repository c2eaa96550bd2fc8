//! Life and Wave.

use glam::UVec2;

use super::Trial;
use crate::Result;
use crate::sims::{Model, Setup, life, wave};

const SOUP: UVec2 = UVec2::splat(4096);

/// Times `calls` runs of `steps` each, on a board of `size` unless another is set.
fn time_board(
    trial: &mut Trial,
    model: &Model,
    size: UVec2,
    [calls, steps]: [u64; 2],
) -> Result<()> {
    let size = trial.setup.size.unwrap_or(size);
    let mut board =
        (model.start)(trial.gpu, Setup { size: Some(size), count: None, ..trial.setup.clone() })?;
    trial.cells = Some(size.as_u64vec2().element_product());
    trial.time(&format!("{}x{}, {calls} x {steps} steps", size.x, size.y), || {
        (0..calls).try_for_each(|_| board.run_blocking(steps))
    })
}

pub(super) fn life(trial: &mut Trial) -> Result<()> {
    time_board(trial, &life::MODEL, SOUP, [1, 1024])?;
    time_board(trial, &life::MODEL, SOUP, [64, 1])?;
    if trial.setup.size.is_none() {
        time_board(trial, &life::MODEL, Setup::USUAL_SIZE, [1, 1024])?;
    }
    Ok(())
}

pub(super) fn wave(trial: &mut Trial) -> Result<()> {
    time_board(trial, &wave::MODEL, Setup::USUAL_SIZE, [1, 8])
}
