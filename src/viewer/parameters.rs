//! A control for each parameter, chosen by its value and its range.

use eframe::egui;

use crate::sims::Parameter;

/// A range that is no wider than this gets a slider.
const WIDEST_SLIDER: f64 = 400.0;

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
    let (has_slider, mut has_changed) =
        (numbers.len() == 1 && range.end() - range.start() <= WIDEST_SLIDER, false);
    for number in &mut numbers {
        let speed = (number.abs() / 200.0).max(if *is_whole { 0.05 } else { 0.002 });
        let decimals = if *is_whole { 0 } else { 6 };
        let response = match has_slider {
            true => ui.add(
                egui::Slider::new(number, range.clone())
                    .clamping(egui::SliderClamping::Edits)
                    .max_decimals(decimals)
                    .update_while_editing(false),
            ),
            false => ui.add(
                egui::DragValue::new(number)
                    .range(range.clone())
                    .clamp_existing_to_range(false)
                    .speed(speed)
                    .max_decimals(decimals)
                    .update_while_editing(false),
            ),
        };
        has_changed |= response.changed();
    }
    has_changed.then(|| numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
}

/// The text counts once Enter is pressed or the field is left.
fn text_control(ui: &mut egui::Ui, value: &str) -> Option<String> {
    let id = ui.scope_id().with("text");
    let mut text =
        ui.data_mut(|data| data.remove_temp::<String>(id)).unwrap_or_else(|| value.to_owned());
    let response = ui.add_sized([150.0, 18.0], egui::TextEdit::singleline(&mut text));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text.clone()));
    }
    (response.lost_focus() && text != value).then_some(text)
}
