//! Drawing.

use glam::UVec2;

use super::Trial;
use crate::Result;
use crate::render::Film;
use crate::sims::{MODELS, Setup};

/// A frame as the viewer draws it, without the step.
pub(super) fn draw(trial: &mut Trial) -> Result<()> {
    let gpu = trial.device()?;
    let mut film = Film::new(gpu, UVec2::new(1280, 720), Film::samples_for_play(gpu))?;
    for count in [trial.count.div_ceil(100), trial.count] {
        trial.count = count;
        for model in MODELS {
            let mut simulation = (model.start)(Some(gpu), Setup::of_about(model, count))?;
            simulation.run_blocking(2)?;
            let show = simulation.show().expect("every model can be shown on a device");
            let view = show.camera().view(film.size());
            trial.time(model.name, || {
                gpu.run_blocking(|recorder| {
                    film.expose(recorder, &view, Film::background(false), |canvas| {
                        show.draw(canvas)
                    })
                })
            })?;
        }
    }
    Ok(())
}
