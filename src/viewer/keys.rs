//! What a person can ask of the viewer, by key or by button.

use eframe::egui::{self, Key};
use glam::Vec3;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Command {
    Pause,
    Step,
    Reset,
    Fly,
    Home,
    Wires,
    Screenshot,
    Panel,
    Help,
    Quit,
    /// One of a show's own, by the name of its key.
    Action(&'static str),
}

pub(super) const COMMANDS: [(Key, Command, &str); 10] = [
    (Key::Space, Command::Pause, "pause, or go on"),
    (Key::N, Command::Step, "make one step"),
    (Key::R, Command::Reset, "start again"),
    (Key::F, Command::Fly, "fly the camera with W A S D Q E, or orbit again"),
    (Key::C, Command::Home, "put the camera back"),
    (Key::G, Command::Wires, "show grid cells and colliders"),
    (Key::P, Command::Screenshot, "save a picture"),
    (Key::U, Command::Panel, "hide the panel"),
    (Key::H, Command::Help, "this help"),
    (Key::Escape, Command::Quit, "close"),
];

/// While the camera flies, these are not a show's.
pub(super) const FLYING: [&str; 6] = ["W", "A", "S", "D", "Q", "E"];

pub(super) const MOUSE: [(&str, &str); 5] = [
    ("Click, right click", "show an entity's fields"),
    ("Drag", "orbit, or look round"),
    ("Right drag", "pan"),
    ("Wheel", "zoom"),
    ("Drop a file", "start from it"),
];

/// The commands whose keys were pressed in this frame, in order.
pub(super) fn pressed(input: &egui::InputState, actions: &[(&'static str, &str)]) -> Vec<Command> {
    let command = |key: Key| {
        let own = actions
            .iter()
            .find(|(name, _)| Key::from_name(name) == Some(key))
            .map(|(name, _)| Command::Action(name));
        own.or_else(|| {
            COMMANDS.iter().find(|(known, ..)| *known == key).map(|(_, command, _)| *command)
        })
    };
    let presses = input.events.iter().filter_map(|event| match event {
        egui::Event::Key { key, pressed: true, repeat, modifiers, .. }
            if !modifiers.command && (!repeat || *key == Key::N) =>
        {
            Some(*key)
        }
        _ => None,
    });
    presses.filter_map(command).collect()
}

pub(super) fn axes(is_down: impl Fn(Key) -> bool) -> Vec3 {
    let held = |keys: &[Key]| f32::from(keys.iter().any(|&key| is_down(key)));
    Vec3::new(
        held(&[Key::D, Key::ArrowRight]) - held(&[Key::A, Key::ArrowLeft]),
        held(&[Key::W, Key::ArrowUp]) - held(&[Key::S, Key::ArrowDown]),
        held(&[Key::E]) - held(&[Key::Q]),
    )
}
