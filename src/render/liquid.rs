//! Drawing instances as one body of liquid: their spheres are drawn off screen, the front surface
//! is smoothed, and that is shaded in the caller's pass.

use glam::{Mat4, UVec2, Vec4};
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::painter::{Amount, Stroke};
use super::target::{Blend, Style};
use super::{Canvas, Instances, Look, Painter, Target};
use crate::gpu::{Bindings, Gpu, Kernel, Shader, library};
use crate::{Result, gpu_struct};

/// A smooth surface gains nothing from more.
const MOST_PIXELS: f32 = 1280.0 * 720.0;
/// In radii, behind the eye. Agrees with `liquid.wgsl`.
const NO_LIQUID: f64 = -60_000.0;
/// Of each blur, in radii. The last fills the gaps between the taps of the others.
const REACHES: [f32; 3] = [2.5, 2.5, 0.5];

gpu_struct! {
    struct Smoothing { clip_from_eye: Mat4, axis: UVec2, radius: f32, reach: f32 }
    struct Liquid { clip_from_eye: Mat4, eye_from_clip: Mat4, color: Vec4, radius: f32 }
}

/// What one liquid of a frame is drawn through.
pub(super) struct LiquidLayer {
    painter: Painter,
    smooth: Kernel,
    size: UVec2,
    splats: TextureView,
    smoothed: [TextureView; 2],
}

impl LiquidLayer {
    fn new(gpu: &Gpu, size: UVec2) -> Result<Self> {
        let texture = |format, usage| {
            super::film::texture(gpu, size, format, 1, usage | TextureUsages::TEXTURE_BINDING)
        };
        let smoothed = || texture(TextureFormat::Rgba32Float, TextureUsages::STORAGE_BINDING);
        let smooth = Shader::new("liquid").declare::<Smoothing>();
        Ok(Self {
            painter: Painter::new(gpu, Target::new(TextureFormat::Rgba16Float))?,
            smooth: smooth
                .source(library!("render/smooth_liquid.wgsl"))
                .kernel(gpu, "smooth_liquid")?,
            splats: texture(TextureFormat::Rgba16Float, TextureUsages::RENDER_ATTACHMENT)?,
            smoothed: [smoothed()?, smoothed()?],
            size,
        })
    }
}

impl Canvas<'_, '_> {
    /// Draws instances as one clear liquid, which foams where it is thin and fast. Of the look, it
    /// takes `color`, `offset`, `speed`, and `size`, for which 0.8 of their spacing is good. Draw it
    /// after what is solid.
    pub fn liquid(&mut self, instances: &Instances, look: &Look) -> Result<()> {
        self.offer_to_picker(instances, look)?;
        let pixels = self.view.size.as_vec2();
        let scale = (MOST_PIXELS / pixels.element_product()).sqrt().min(1.0);
        let view = super::View { size: (pixels * scale).as_uvec2().max(UVec2::ONE), ..self.view };
        let new = || LiquidLayer::new(self.recorder.gpu(), view.size);
        let layer = self.painter.liquids.next(new)?;
        if layer.size != view.size {
            *layer = new()?;
        }

        layer
            .painter
            .prepare(self.recorder, &view, |canvas| canvas.draw_shapes(instances, look, true))?;
        let clear = wgpu::LoadOp::Clear(wgpu::Color { a: NO_LIQUID, ..wgpu::Color::TRANSPARENT });
        let splats = wgpu::RenderPassColorAttachment {
            view: &layer.splats,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: clear, store: wgpu::StoreOp::Store },
        };
        let pass =
            wgpu::RenderPassDescriptor { color_attachments: &[Some(splats)], ..Default::default() };
        layer.painter.render(&mut self.recorder.render_pass(pass));

        let (clip_from_eye, radius, mut latest) = (view.projection, look.size, &layer.splats);
        let passes = REACHES.into_iter().flat_map(|reach| UVec2::AXES.map(|axis| (reach, axis)));
        for ((reach, axis), smoothed) in passes.zip(layer.smoothed.iter().cycle()) {
            let bindings = (Bindings::new().texture("rough", latest).texture("smoothed", smoothed))
                .value("smoothing", &Smoothing { clip_from_eye, axis, radius, reach });
            self.recorder.dispatch(&layer.smooth, view.size.element_product(), &bindings)?;
            latest = smoothed;
        }

        let liquid = Liquid {
            clip_from_eye,
            eye_from_clip: clip_from_eye.inverse(),
            color: look.color,
            radius,
        };
        let bindings = Bindings::new().texture("layer", latest).value("liquid", &liquid);
        self.add(Stroke {
            style: Style {
                entry_points: ["place_liquid", "paint_liquid"],
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                blend: Blend::Veil,
                is_on_top: look.is_on_top,
                buffers: Vec::new(),
            },
            variant: String::new(),
            shader: &|| {
                Shader::new("liquid").declare::<Liquid>().source(library!("render/liquid.wgsl"))
            },
            bindings,
            buffers: Vec::new(),
            vertices: 4,
            amount: Amount::First(1.into()),
        })
    }
}
