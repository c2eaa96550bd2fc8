//! The time of each pass, as a plot.

use std::collections::{BTreeMap, VecDeque};

use eframe::egui;
use egui_plot::{Line, Plot, PlotPoints};

use crate::Result;
use crate::gpu::{Gpu, Profiler};

const FRAMES_KEPT: usize = 120;
const MOST_PLOTTED: usize = 6;
const COLORS: [[u8; 3]; MOST_PLOTTED] = [
    [64, 200, 240],
    [255, 160, 60],
    [255, 90, 150],
    [130, 230, 130],
    [170, 140, 255],
    [240, 230, 150],
];

#[derive(Default)]
pub(super) struct Timing {
    /// Only while the plot is open, because timing costs a little.
    profiler: Option<Result<Profiler>>,
    /// The milliseconds of each pass in each frame.
    frames: VecDeque<BTreeMap<String, f64>>,
}

impl Timing {
    pub fn collect(&mut self) -> Result<()> {
        let Some(Ok(profiler)) = &self.profiler else { return Ok(()) };
        let passes = profiler.take()?;
        // The times of several frames may arrive together, and each frame is drawn once.
        if let Some(frames) = passes
            .iter()
            .find(|pass| pass.label == "drawing")
            .map(|pass| f64::from(pass.dispatches))
        {
            self.frames.drain(..(self.frames.len() + 1).saturating_sub(FRAMES_KEPT));
            self.frames.push_back(
                passes.into_iter().map(|pass| (pass.label, 1e3 * pass.seconds / frames)).collect(),
            );
        }
        Ok(())
    }

    pub fn section(&mut self, ui: &mut egui::Ui, gpu: &Gpu) {
        let section = egui::CollapsingHeader::new("Time per pass").show_unindented(ui, |ui| {
            match self.profiler.get_or_insert_with(|| Profiler::new(gpu)) {
                Ok(_) => self.plot(ui),
                Err(error) => drop(ui.label(error.to_string())),
            }
        });
        if section.fully_closed() {
            *self = Self::default();
        }
    }

    fn plot(&self, ui: &mut egui::Ui) {
        let mut means = BTreeMap::<&str, f64>::new();
        for (label, time) in self.frames.iter().flatten() {
            *means.entry(label).or_default() += time / self.frames.len() as f64;
        }
        let mut slowest: Vec<_> = means.into_iter().collect();
        slowest.sort_by(|a, b| b.1.total_cmp(&a.1));
        let colors = COLORS.map(|[red, green, blue]| egui::Color32::from_rgb(red, green, blue));
        let plot = Plot::new("passes")
            .height(120.0)
            .include_y(0.0)
            .show_axes([false, true])
            .show_grid([false, true]);
        plot.allow_drag(false).allow_zoom(false).allow_scroll(false).show(ui, |plot| {
            for ((label, _), color) in slowest.iter().zip(colors) {
                let times: Vec<_> = self
                    .frames
                    .iter()
                    .map(|frame| frame.get(*label).copied().unwrap_or(0.0))
                    .collect();
                plot.line(Line::new(*label, PlotPoints::from_ys_f64(&times)).color(color));
            }
        });
        for ((label, mean), color) in slowest.iter().zip(colors) {
            ui.label(
                egui::RichText::new(format!("{mean:7.2} ms {label}")).monospace().color(color),
            );
        }
    }
}
