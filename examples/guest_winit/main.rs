//! A plain wgpu and winit application that draws a pool of teem's with a pipeline of its own.
//!
//!     cargo run --release --example guest_winit

use std::sync::Arc;

use teem::glam::{Vec2, vec2};
use teem::gpu::{Buffer, Gpu};
use teem::wgpu;
use teem::world::{EntityKernel, Pool, World};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

teem::gpu_struct! {
    struct Droplet { position: Vec2, velocity: Vec2 }
}

struct Fountain {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    /// The four words of an indirect draw. teem fills in the second, the count of instances.
    arguments: Buffer<u32>,
    world: World,
    drops: Pool<Droplet>,
    fall: EntityKernel,
}

impl Fountain {
    fn new(event_loop: &ActiveEventLoop) -> Result<Self> {
        let window = Arc::new(
            event_loop.create_window(Window::default_attributes().with_title("guest_winit"))?,
        );
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(
                Box::new(event_loop.owned_display_handle()),
            ));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
        let config = surface
            .get_default_config(&adapter, 0, 0)
            .ok_or("the adapter cannot draw in the window")?;

        let gpu = Gpu::from_wgpu(&device, &queue);
        let mut world = World::new(&gpu, 0);
        let drops = world.pool::<Droplet>(Default::default())?;
        let fall = world.kernel(drops, teem::wgsl!("fall.wgsl")).build()?;

        let positions = world.column::<_, Vec2>(drops, "position")?;
        let (_, array_stride, offset) = positions.raw();
        let module = &device.create_shader_module(wgpu::include_wgsl!("draw.wgsl"));
        let attributes = &[wgpu::VertexAttribute {
            format: wgpu::VertexFormat::Float32x2,
            offset,
            shader_location: 0,
        }];
        let buffers = &[Some(wgpu::VertexBufferLayout {
            array_stride,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes,
        })];
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(config.format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let arguments = Buffer::from_slice(&gpu, "arguments", &[3, 0, 0, 0])?;
        Ok(Self { window, surface, config, device, queue, pipeline, arguments, world, drops, fall })
    }

    fn frame(&mut self) -> Result<()> {
        let size = (self.window.inner_size().width.max(1), self.window.inner_size().height.max(1));
        if size != (self.config.width, self.config.height) {
            (self.config.width, self.config.height) = size;
            self.surface.configure(&self.device, &self.config);
        }
        let wgpu::CurrentSurfaceTexture::Success(frame) = self.surface.get_current_texture() else {
            // It is configured again in the next frame.
            self.config.width = 0;
            return Ok(());
        };
        let mut encoder = self.device.create_command_encoder(&Default::default());

        self.world.spawn_copies(
            self.drops,
            Droplet { position: vec2(0.0, -0.9), velocity: Vec2::ZERO },
            200,
        )?;
        self.world.step(&mut encoder, |step| step.run(self.fall, &()))?;
        // A pool moves when it grows, so it is asked for after each step.
        let positions = self.world.column::<_, Vec2>(self.drops, "position")?;
        teem::gpu::Recorder::new(self.world.gpu(), &mut encoder).write_count(
            positions.count(),
            &self.arguments,
            1,
        )?;

        let view = &frame.texture.create_view(&Default::default());
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, positions.raw().0.slice(..));
        pass.draw_indirect(self.arguments.raw(), 0);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        self.window
            .set_title(&format!("guest_winit: {} drops", self.world.status(self.drops)?.count));
        Ok(())
    }
}

struct Application(Result<Option<Fountain>>);

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.0 = Fountain::new(event_loop).map(Some);
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.0) {
            (WindowEvent::CloseRequested, _) => event_loop.exit(),
            (WindowEvent::RedrawRequested, Ok(Some(fountain))) => {
                fountain.frame().unwrap_or_else(|error| self.0 = Err(error))
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match &self.0 {
            Ok(fountain) => fountain.iter().for_each(|fountain| fountain.window.request_redraw()),
            Err(_) => event_loop.exit(),
        }
    }
}

fn main() -> Result<()> {
    let mut application = Application(Ok(None));
    EventLoop::new()?.run_app(&mut application)?;
    application.0.map(drop)
}
