//! What a render pass draws into, and the pipelines that suit it.

use wgpu::{TextureFormat, TextureFormatFeatureFlags as Flags};

use crate::Result;
use crate::error::ensure;
use crate::gpu::{DrawPipeline, Gpu, Shader, library};

/// The attachments of the render pass that a [`Painter`](super::Painter) draws in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Its one colour attachment. An sRGB or float format is given linear light.
    pub format: TextureFormat,
    /// Its depth attachment. Without one, later things cover earlier ones.
    pub depth: Option<TextureFormat>,
    /// Whether greater depth is nearer, as in Bevy.
    pub is_depth_reversed: bool,
    /// Its samples in a pixel.
    pub samples: u32,
}

/// How a draw meets what is there already.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Blend {
    /// It covers it, and hides what is drawn behind it later.
    Solid,
    /// It covers it as far as its alpha says, and hides nothing.
    Veil,
    /// It adds light, but only in HDR more than white. Otherwise no colour exceeds alpha.
    Light,
    /// It adds its colour, and keeps the greatest alpha.
    Splat,
}

/// All that tells one pipeline from another, but for its WGSL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Style {
    pub entry_points: [&'static str; 2],
    pub topology: wgpu::PrimitiveTopology,
    pub blend: Blend,
    pub is_on_top: bool,
    /// The stride, the rate and the attributes of each vertex buffer.
    pub buffers: Vec<(u64, wgpu::VertexStepMode, Vec<wgpu::VertexAttribute>)>,
}

impl Target {
    /// With no depth and one sample.
    pub fn new(format: TextureFormat) -> Self {
        Self { format, depth: None, is_depth_reversed: false, samples: 1 }
    }

    pub(super) fn check(&self, gpu: &Gpu) -> Result<()> {
        let (Self { format, depth, samples, .. }, features) = (*self, gpu.device().features());
        let of_colors = format.guaranteed_format_features(features);
        ensure!(
            of_colors.flags.contains(Flags::BLENDABLE)
                && of_colors.allowed_usages.contains(wgpu::TextureUsages::RENDER_ATTACHMENT),
            "this device cannot draw with blending into {format:?}"
        );
        ensure!(
            depth.is_none_or(|depth| depth.has_depth_aspect()),
            "{depth:?} is not a depth format"
        );
        let asks_the_adapter =
            features.contains(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES);
        ensure!(
            samples == 1
                || of_colors.flags.sample_count_supported(samples)
                || (asks_the_adapter && [2, 8, 16].contains(&samples)),
            "this device cannot draw {format:?} with {samples} samples"
        );
        Ok(())
    }

    pub(super) fn pipeline(
        &self,
        gpu: &Gpu,
        shader: Shader,
        style: &Style,
    ) -> Result<DrawPipeline> {
        let is_hdr = matches!(
            self.format,
            TextureFormat::Rgba16Float | TextureFormat::Rgba32Float | TextureFormat::Rg11b10Ufloat
        );
        let shader = (shader.define("TARGET_IS_LINEAR", is_hdr || self.format.is_srgb()))
            .define("TARGET_IS_HDR", is_hdr)
            .source(library!("render/sight.wgsl"))
            .source(library!("render/common.wgsl"));
        let over = wgpu::BlendComponent::OVER;
        let sum = wgpu::BlendComponent { dst_factor: wgpu::BlendFactor::One, ..over };
        let (color, alpha) = match style.blend {
            Blend::Solid | Blend::Veil => (over, over),
            Blend::Light if is_hdr => (sum, over),
            Blend::Light => {
                (wgpu::BlendComponent { dst_factor: wgpu::BlendFactor::OneMinusSrc, ..over }, over)
            }
            Blend::Splat => {
                (sum, wgpu::BlendComponent { operation: wgpu::BlendOperation::Max, ..sum })
            }
        };
        let buffers: Vec<_> = (style.buffers.iter())
            .map(|(stride, step_mode, attributes)| {
                Some(wgpu::VertexBufferLayout {
                    array_stride: *stride,
                    step_mode: *step_mode,
                    attributes,
                })
            })
            .collect();
        let depth_stencil = self.depth.map(|format| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(style.blend == Blend::Solid),
            depth_compare: Some(if style.is_on_top {
                wgpu::CompareFunction::Always
            } else if self.is_depth_reversed {
                wgpu::CompareFunction::GreaterEqual
            } else {
                wgpu::CompareFunction::LessEqual
            }),
            stencil: Default::default(),
            bias: Default::default(),
        });
        let cull_mode =
            (style.topology == wgpu::PrimitiveTopology::TriangleList).then_some(wgpu::Face::Back);
        DrawPipeline::new(gpu, &shader, style.entry_points, |module, layout| {
            gpu.device().create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(shader.label()),
                layout: Some(layout),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(style.entry_points[0]),
                    compilation_options: Default::default(),
                    buffers: &buffers,
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(style.entry_points[1]),
                    compilation_options: Default::default(),
                    targets: &[Some(wgpu::ColorTargetState {
                        format: self.format,
                        blend: Some(wgpu::BlendState { color, alpha }),
                        write_mask: wgpu::ColorWrites::ALL,
                    })],
                }),
                primitive: wgpu::PrimitiveState {
                    topology: style.topology,
                    cull_mode,
                    ..Default::default()
                },
                depth_stencil,
                multisample: wgpu::MultisampleState { count: self.samples, ..Default::default() },
                multiview_mask: None,
                cache: None,
            })
        })
    }
}
