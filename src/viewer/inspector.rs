//! The fields of the entity that was clicked, as they change.

use eframe::egui::{self, RichText};

use super::panel::ACCENT;
use crate::render::{Picked, View};

/// Rings the entity in the picture that fills `ui`. Returns false once its window has been closed.
pub(super) fn show(ui: &egui::Ui, view: &View, picked: &Picked) -> bool {
    let (area, clip) =
        (ui.max_rect(), view.projection * view.eye_from_world * picked.position.extend(1.0));
    if picked.is_present && clip.w > 0.0 {
        let place = area.center() + egui::vec2(clip.x, -clip.y) / clip.w * area.size() / 2.0;
        ui.painter().with_clip_rect(area).circle_stroke(place, 11.0, (1.5, ACCENT));
    }

    let mut is_open = true;
    let gone = if picked.is_present { "" } else { ", gone" };
    let title = RichText::new(format!("{} {}{gone}", picked.name, picked.handle.id)).size(14.0);
    let window = egui::Window::new(title)
        .id(egui::Id::unique("inspector"))
        .open(&mut is_open)
        .collapsible(false);
    window.resizable(false).anchor(egui::Align2::RIGHT_TOP, [-8.0, 8.0]).show(ui.ctx(), |ui| {
        egui::Grid::new("fields").show(ui, |ui| {
            for (name, value) in &picked.fields {
                ui.label(RichText::new(*name).color(ACCENT));
                ui.monospace(value);
                ui.end_row();
            }
        });
    });
    is_open
}
