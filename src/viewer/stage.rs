//! The picture in the window, and the camera that the mouse moves.

use eframe::egui::{self, Align2, Color32, FontId, PointerButton, Rect, vec2};
use eframe::egui_wgpu::RenderState;
use glam::{UVec2, Vec2, Vec3};

use super::keys;
use crate::Result;
use crate::gpu::{Gpu, Recorder};
use crate::render::{Camera, Film, View};
use crate::sims::{Controls, Hud, Show};

const RADIANS_PER_POINT: f32 = 0.006;

pub(super) struct Stage {
    pub camera: Camera,
    pub is_flying: bool,
    /// Whether the show has a use for the left button.
    pub yields_button: bool,
    /// The axes whose keys have gone down since the last step, and may have come up again.
    pub tapped: Vec3,
    pub film: Film,
    state: RenderState,
    texture: egui::TextureId,
}

impl Stage {
    pub fn new(gpu: &Gpu, state: &RenderState, size: UVec2, camera: Camera) -> Result<Self> {
        let film = Film::new(gpu, size, Film::samples_for_play(gpu))?;
        let texture = state.renderer.write().register_native_texture(
            &state.device,
            film.texture(),
            wgpu::FilterMode::Nearest,
        );
        Ok(Self {
            camera,
            is_flying: false,
            yields_button: false,
            tapped: Vec3::ZERO,
            film,
            state: state.clone(),
            texture,
        })
    }

    pub fn size(&self) -> UVec2 {
        self.film.size()
    }

    pub fn view(&self) -> View {
        self.camera.view(self.size())
    }

    /// Fills `ui` with the picture, moves the camera, and returns the input that is left for the show.
    pub fn take_input(
        &mut self,
        ui: &mut egui::Ui,
        action: Option<&'static str>,
    ) -> Result<Controls> {
        let area = ui.max_rect();
        let response = ui.interact(area, ui.scope_id().with("stage"), egui::Sense::drag());
        let size = Vec2::from(<[f32; 2]>::from(area.size() * ui.pixels_per_point()))
            .round()
            .as_uvec2()
            .max(UVec2::ONE);
        if size != self.size() {
            self.film.resize(size)?;
            let RenderState { device, renderer, .. } = &self.state;
            renderer.write().update_egui_texture_from_wgpu_texture(
                device,
                self.film.texture(),
                wgpu::FilterMode::Nearest,
                self.texture,
            );
        }
        ui.painter().image(
            self.texture,
            area,
            Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0)),
            Color32::WHITE,
        );

        let (view, has_keys) = (self.view(), !ui.ctx().text_edit_focused());
        let ray = |at: egui::Pos2| {
            view.ray(
                Vec2::from(<[f32; 2]>::from(
                    (at - area.center()) / area.size().max(vec2(1.0, 1.0)),
                )) * Vec2::new(2.0, -2.0),
            )
        };
        let input = ui.input(Clone::clone);
        let at = input
            .pointer
            .latest_pos()
            .filter(|_| response.hovered() || response.dragged() || response.drag_stopped());
        let or_else = |axes: Vec3, others| Vec3::select(axes.cmpeq(Vec3::ZERO), others, axes);
        let held = keys::axes(|key| has_keys && input.key_down(key));
        self.tapped = or_else(keys::axes(|key| has_keys && input.key_pressed(key)), self.tapped);
        let axes = or_else(held, self.tapped);
        let is_click = input.pointer.secondary_clicked()
            || (input.pointer.primary_clicked() && !self.yields_button);
        if let Some(at) = at.filter(|_| is_click) {
            self.film.painter().pick(Some(ray(at)));
        }

        let (is_flat, moved) = (matches!(self.camera, Camera::Flat { .. }), response.drag_delta());
        let drags_camera = response.dragged_by(PointerButton::Primary) && !self.yields_button;
        let turn =
            Vec2::new(-moved.x, moved.y) * if drags_camera { RADIANS_PER_POINT } else { 0.0 };
        let is_flying = self.is_flying && !is_flat;
        match is_flying {
            true => self.camera.fly(
                turn / 2.0,
                Vec3::new(axes.x, axes.z, -axes.y) * 0.4 * input.stable_dt.min(0.1),
            ),
            false => self.camera.orbit(turn),
        }
        if is_flying {
            self.tapped = Vec3::ZERO;
        }
        if let Some(at) = at {
            if response.dragged()
                && (!response.dragged_by(PointerButton::Primary) || (drags_camera && is_flat))
            {
                self.camera.drag(ray(at - moved), ray(at));
            }
            self.camera
                .zoom(input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp(), ray(at));
        }
        Ok(Controls {
            axes: if is_flying { Vec3::ZERO } else { axes },
            pointer: at.map(ray),
            is_pressed: at.is_some()
                && (input.pointer.primary_pressed()
                    || (input.pointer.primary_down() && response.dragged())),
            is_shifted: input.modifiers.shift,
            action,
        })
    }

    pub fn expose(
        &mut self,
        recorder: &mut Recorder,
        view: &View,
        show: &mut dyn Show,
    ) -> Result<()> {
        self.film.expose(recorder, view, Film::background(false), |canvas| show.draw(canvas))
    }
}

/// Lines after the first are no larger than ordinary text.
fn write_on_plate(ui: &egui::Ui, anchor: Align2, margin: f32, text: &str, font: FontId) {
    if !text.is_empty() {
        let (painter, area) = (ui.painter(), ui.max_rect().shrink(margin));
        let (first, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
        let small = FontId { size: font.size.min(17.0), ..font.clone() };
        let mut job =
            egui::text::LayoutJob::simple(first.to_owned(), font, Color32::WHITE, area.width());
        job.append(rest, 0.0, egui::TextFormat::simple(small, Color32::WHITE));
        job.halign = egui::Align::Center;
        let galley = painter.layout_job(job);
        let place = anchor.align_size_within_rect(galley.size(), area);
        painter.rect_filled(place.expand2(vec2(12.0, 6.0)), 8.0, Color32::from_black_alpha(170));
        painter.galley(place.center_top(), galley, Color32::WHITE);
    }
}

pub(super) fn write_hud(ui: &egui::Ui, hud: &Hud) {
    write_on_plate(ui, Align2::CENTER_TOP, 20.0, &hud.caption, FontId::monospace(16.0));
    write_on_plate(ui, Align2::CENTER_CENTER, 18.0, &hud.banner, FontId::proportional(32.0));
    if let Some(full) = hud.gauge {
        let bar =
            Rect::from_center_size(ui.max_rect().center_top() + vec2(0.0, 7.0), vec2(260.0, 5.0));
        ui.painter().rect_filled(bar, 3.0, Color32::from_white_alpha(30));
        ui.painter().rect_filled(
            bar.with_max_x(bar.left() + bar.width() * full.clamp(0.0, 1.0)),
            3.0,
            super::panel::ACCENT,
        );
    }
}

pub(super) fn write_notice(ui: &egui::Ui, text: &str) {
    write_on_plate(ui, Align2::CENTER_BOTTOM, 24.0, text, FontId::proportional(14.0));
}
