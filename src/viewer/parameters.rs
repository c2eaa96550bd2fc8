//! A control for each parameter, chosen by its value and its range.

use std::ops::RangeInclusive;

use eframe::egui;

use crate::sims::Parameter;

/// A slider covers all of a range that is no wider than this many times the first value.
const WIDEST_SLIDER: f64 = 50.0;

/// Returns the key and the new value of the one that was changed. Those with dots in their names
/// are folded away under what comes before the last.
pub(super) fn edit(ui: &mut egui::Ui, parameters: &[Parameter]) -> Option<(String, String)> {
    let split = |parameter: &Parameter| parameter.name.rfind('.').map_or(0, |dot| dot + 1);
    let mut change = None;
    for group in parameters.chunk_by(|a, b| a.name[..split(a)] == b.name[..split(b)]) {
        let heading = group[0].name[..split(&group[0])].replace('.', " ");
        let section =
            egui::CollapsingHeader::new(if heading.is_empty() { "Parameters" } else { &heading });
        section.default_open(heading.is_empty()).show_unindented(ui, |ui| {
            egui::Grid::new("parameters").show(ui, |ui| {
                for parameter in group {
                    ui.label(&parameter.name[split(parameter)..]).on_hover_text(parameter.about);
                    let value = ui
                        .push_id(&parameter.name, |ui| {
                            ui.horizontal(|ui| control(ui, parameter)).inner
                        })
                        .inner;
                    change = change.take().or(value.map(|value| (parameter.name.clone(), value)));
                    ui.end_row();
                }
            });
        });
    }
    change
}

fn control(ui: &mut egui::Ui, parameter: &Parameter) -> Option<String> {
    let Parameter { value, range, is_whole, .. } = parameter;
    if let Ok(mut is_on) = value.parse::<bool>() {
        return ui.checkbox(&mut is_on, "").changed().then(|| is_on.to_string());
    }
    let numbers: Option<Vec<f64>> = value.split(',').map(|number| number.parse().ok()).collect();
    let Some(mut numbers) = numbers else { return text_control(ui, value) };
    let mut has_changed = false;
    if let ([red, green, blue], true) = (&mut numbers[..], parameter.name.contains("color")) {
        let mut color = [*red, *green, *blue].map(|channel| (255.0 * channel).round() as u8);
        has_changed = ui.color_edit_button_srgb(&mut color).changed();
        [*red, *green, *blue] = color.map(|channel| (f64::from(channel) / 0.255).round() / 1e3);
    } else {
        let has_slider = numbers.len() == 1;
        for number in &mut numbers {
            let speed = (number.abs() / 200.0).max(if *is_whole { 0.05 } else { 0.002 });
            let decimals = if *is_whole { 0 } else { 6 };
            if has_slider {
                let reach = slider_range(ui, *number, range);
                let slider = egui::Slider::new(number, reach);
                let slider = slider.clamping(egui::SliderClamping::Never).max_decimals(decimals);
                has_changed |= ui.add(slider.show_value(false)).changed();
            }
            let field = (egui::DragValue::new(number).range(range.clone()).speed(speed))
                .clamp_existing_to_range(false)
                .max_decimals(decimals)
                .update_while_editing(false);
            has_changed |= ui.add(field).changed();
        }
    }
    has_changed.then(|| numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
}

/// The part of a parameter's range that is worth sliding over. Any other value can be typed.
fn slider_range(ui: &egui::Ui, value: f64, range: &RangeInclusive<f64>) -> RangeInclusive<f64> {
    let first = ui.data_mut(|data| *data.get_temp_mut_or(ui.scope_id().with("first"), value.abs()));
    let scale = if first > 0.0 { first } else { 2.5 };
    match range.end() - range.start() <= WIDEST_SLIDER * scale {
        true => range.clone(),
        false => range.start().max(-4.0 * scale)..=range.end().min(4.0 * scale),
    }
}

/// The text counts once Enter is pressed or the field is left, unless by Esc.
fn text_control(ui: &mut egui::Ui, value: &str) -> Option<String> {
    let id = ui.scope_id().with("text");
    let mut text =
        ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| value.to_owned());
    let response = ui.add_sized([150.0, 18.0], egui::TextEdit::singleline(&mut text));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    let is_cancelled = ui.input(|input| input.key_pressed(egui::Key::Escape));
    (response.lost_focus() && !is_cancelled && text != value).then_some(text)
}
