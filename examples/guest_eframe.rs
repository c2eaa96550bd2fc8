//! An eframe application with a flock in one of its panels, stepped in egui's encoder and drawn in
//! egui's own pass.
//!
//!     cargo run --release --example guest_eframe

use eframe::egui_wgpu::{self, CallbackResources};
use eframe::{egui, wgpu};
use teem::glam::UVec2;
use teem::gpu::{Gpu, Recorder};
use teem::render::{Camera, Painter, Target};
use teem::sims::Show;
use teem::sims::boids::Boids;

/// It lives among egui's resources, where the callback finds it.
struct Aquarium {
    flock: Boids,
    painter: Painter,
}

struct Application {
    camera: Camera,
    cohesion: f32,
}

/// One frame's part of the application.
struct Frame {
    camera: Camera,
    cohesion: f32,
    size: UVec2,
}

impl Application {
    fn new(context: &eframe::CreationContext) -> teem::Result<Self> {
        let state = context.wgpu_render_state.as_ref().expect("eframe draws with wgpu");
        let gpu = Gpu::from_wgpu(&state.device, &state.queue);
        let mut flock = Boids::new(&gpu, 0, Default::default(), Default::default())?;
        flock.set_count(5000)?;
        let application = Self { camera: flock.camera(), cohesion: flock.params.cohesion };
        let painter = Painter::new(
            &gpu,
            Target {
                depth: Some(wgpu::TextureFormat::Depth32Float),
                ..Target::new(state.target_format)
            },
        )?;
        state.renderer.write().callback_resources.insert(Aquarium { flock, painter });
        Ok(application)
    }
}

impl eframe::App for Application {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::Panel::top("settings").show(ui, |ui| {
            ui.add(egui::Slider::new(&mut self.cohesion, 0.0..=20.0).text("cohesion"))
        });
        egui::CentralPanel::default_margins().show(ui, |ui| {
            let (area, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::drag());
            self.camera
                .orbit(teem::glam::vec2(-response.drag_delta().x, response.drag_delta().y) / 200.0);
            let pixels = area.size() * ui.pixels_per_point();
            let frame = Frame {
                camera: self.camera,
                cohesion: self.cohesion,
                size: UVec2::new(pixels.x as u32, pixels.y as u32),
            };
            ui.painter().add(egui_wgpu::Callback::new_paint_callback(area, frame));
        });
        ui.ctx().request_repaint();
    }
}

impl egui_wgpu::CallbackTrait for Frame {
    fn prepare(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        _: &egui_wgpu::ScreenDescriptor,
        encoder: &mut wgpu::CommandEncoder,
        resources: &mut CallbackResources,
    ) -> Vec<wgpu::CommandBuffer> {
        let Aquarium { flock, painter } =
            resources.get_mut().expect("it was put there at the start");
        flock.params.cohesion = self.cohesion;
        let prepared = flock.step(encoder).and_then(|()| {
            let recorder = &mut Recorder::new(flock.world.gpu(), encoder);
            painter.prepare(recorder, &self.camera.view(self.size), |canvas| flock.draw(canvas))
        });
        prepared.unwrap_or_else(|error| eprintln!("{error}"));
        Vec::new()
    }

    fn paint(
        &self,
        _: egui::PaintCallbackInfo,
        pass: &mut wgpu::RenderPass<'static>,
        resources: &CallbackResources,
    ) {
        resources.get::<Aquarium>().expect("it was put there at the start").painter.render(pass);
    }
}

fn main() -> eframe::Result {
    let options = eframe::NativeOptions { depth_buffer: 32, ..Default::default() };
    eframe::run_native(
        "guest_eframe",
        options,
        Box::new(|context| Ok(Box::new(Application::new(context)?))),
    )
}
