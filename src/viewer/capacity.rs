//! The search for the largest population that holds 60 frames a second, on a thread of its own.

use std::sync::mpsc::{Receiver, channel};
use std::thread::JoinHandle;

use eframe::egui;
use glam::UVec2;

use super::session::Session;
use crate::Error;
use crate::gpu::Gpu;
use crate::sims::{Model, Setup};
use crate::workloads::capacities;

#[derive(Default)]
pub(super) struct CapacitySearch {
    /// The search ends when its news has nobody to go to.
    running: Option<(Receiver<String>, JoinHandle<()>)>,
    text: String,
}

impl CapacitySearch {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn section(&mut self, ui: &mut egui::Ui, session: &Session, picture: UVec2) {
        let has_threads = cfg!(not(target_family = "wasm"));
        let Some(model) =
            session.source.model.filter(|model| has_threads && model.shape.population().is_some())
        else {
            return;
        };
        if let Some((news, thread)) = &self.running {
            let has_ended = thread.is_finished();
            self.text = news.try_iter().last().unwrap_or(std::mem::take(&mut self.text));
            // Frames would take the device's time from the search.
            std::thread::sleep(std::time::Duration::from_millis(100));
            if has_ended || ui.button("Stop the search").clicked() {
                self.stop();
            }
        } else if ui.button("Find the most at 60 FPS").clicked() {
            let setup = Setup { load: None, records: false, ..session.source.setup.clone() };
            self.start(model, &session.gpu, setup, picture);
        }
        ui.monospace(&self.text);
    }

    fn start(&mut self, model: &'static Model, gpu: &Gpu, setup: Setup, picture: UVec2) {
        // Another `Gpu` on the same device has no profiler.
        let (gpu, (sender, news)) = (Gpu::from_wgpu(gpu.device(), gpu.queue()), channel());
        let search = move || {
            let report = |plan, count| {
                sender
                    .send(format!("trying {count}, {plan}"))
                    .map_err(|_| Error::Input("stopped".into()))
            };
            _ = sender.send(
                match capacities(model, Some(&gpu), &setup, 60.0, Some(picture), report) {
                    Ok(found) => found
                        .iter()
                        .map(|(plan, count)| format!("{plan:<19}{count:>10}\n"))
                        .collect(),
                    Err(error) => error.to_string(),
                },
            );
        };
        self.running = Some((news, std::thread::spawn(search)));
    }

    fn stop(&mut self) {
        if let Some((news, thread)) = self.running.take() {
            drop(news);
            _ = thread.join();
        }
    }
}

impl Drop for CapacitySearch {
    fn drop(&mut self) {
        self.stop();
    }
}
