//! Drawing into a texture of teem's own, and taking the picture to the host.

use glam::{UVec2, Vec4};
use wgpu::{TextureFormat, TextureUsages};

use super::{Canvas, Painter, Target, View};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Buffer, Gpu, Readback, Recorder};
use crate::memory::check_host_fits;

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// A picture on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Its width and height.
    pub size: UVec2,
    /// Row after row from the top: red, green and blue in sRGB, multiplied by the alpha after them.
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    /// One pixel, counted from the top left.
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 4] {
        self.pixels[y as usize * self.size.x as usize + x as usize]
    }
}

/// A texture with depth, and a [`Painter`] for it.
pub struct Film {
    gpu: Gpu,
    painter: Painter,
    samples: u32,
    picture: wgpu::TextureView,
    depth: wgpu::TextureView,
    /// What is drawn into, if that has several samples.
    multisampled: Option<wgpu::TextureView>,
}

fn attachment(
    gpu: &Gpu,
    size: UVec2,
    format: TextureFormat,
    sample_count: u32,
) -> Result<wgpu::TextureView> {
    let shown = if (format, sample_count) == (FORMAT, 1) {
        TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING
    } else {
        TextureUsages::empty()
    };
    texture(gpu, size, format, sample_count, TextureUsages::RENDER_ATTACHMENT | shown)
}

pub(super) fn texture(
    gpu: &Gpu,
    size: UVec2,
    format: TextureFormat,
    sample_count: u32,
    usage: TextureUsages,
) -> Result<wgpu::TextureView> {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("film"),
        size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    };
    let bytes = format.theoretical_memory_footprint(descriptor.size) * u64::from(sample_count);
    gpu.allocate("a picture", bytes, |device| {
        device.create_texture(&descriptor).create_view(&Default::default())
    })
}

/// Pixels from one row to the next in a buffer.
fn row_length(size: UVec2) -> u32 {
    size.x.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / 4)
}

impl Film {
    /// Nothing, or else a night sky, which suits all the built-in looks.
    pub fn background(is_transparent: bool) -> Vec4 {
        if is_transparent { Vec4::ZERO } else { Vec4::new(0.027, 0.035, 0.067, 1.0) }
    }

    /// The samples in a pixel that a device can afford in each frame.
    pub fn samples_for_play(gpu: &Gpu) -> u32 {
        gpu.tuning().samples
    }

    /// With 1 sample in a pixel, or 4 for smooth edges.
    pub fn new(gpu: &Gpu, size: UVec2, samples: u32) -> Result<Self> {
        let painter =
            Painter::new(gpu, Target { depth: Some(DEPTH), samples, ..Target::new(FORMAT) })?;
        let (picture, depth, multisampled) = Self::attachments(gpu, size, samples)?;
        Ok(Self { gpu: gpu.clone(), painter, samples, picture, depth, multisampled })
    }

    fn attachments(
        gpu: &Gpu,
        size: UVec2,
        samples: u32,
    ) -> Result<(wgpu::TextureView, wgpu::TextureView, Option<wgpu::TextureView>)> {
        let most = gpu.limits().max_texture_dimension_2d;
        ensure!(
            size.min_element() > 0 && size.max_element() <= most,
            "a picture can be from 1x1 to {most}x{most}, the device's max_texture_dimension_2d, not {}x{}",
            size.x,
            size.y
        );
        let pixels = u64::from(row_length(size)) * u64::from(size.y);
        gpu.check_fits("pixels", pixels, 4 * u64::from(samples))?;
        check_host_fits("pixels", pixels, 16 + 8 * u64::from(samples))?;
        let multisampled = (samples > 1).then(|| attachment(gpu, size, FORMAT, samples));
        let (picture, depth) =
            (attachment(gpu, size, FORMAT, 1)?, attachment(gpu, size, DEPTH, samples)?);
        Ok((picture, depth, multisampled.transpose()?))
    }

    /// Changes its size. [`Film::texture`] is then another.
    pub fn resize(&mut self, size: UVec2) -> Result<()> {
        if size != self.size() {
            (self.picture, self.depth, self.multisampled) =
                Self::attachments(&self.gpu, size, self.samples)?;
        }
        Ok(())
    }

    /// The device that it is on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// What draws on it, as for [`Painter::pick`].
    pub fn painter(&mut self) -> &mut Painter {
        &mut self.painter
    }

    /// Its width and height.
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.picture.texture().width(), self.picture.texture().height())
    }

    /// The picture, as `Rgba8Unorm` with the values of an [`Image`].
    pub fn texture(&self) -> &wgpu::TextureView {
        &self.picture
    }

    /// Records a picture of what `draw` draws on `background`.
    pub fn expose(
        &mut self,
        recorder: &mut Recorder,
        view: &View,
        background: Vec4,
        draw: impl FnOnce(&mut Canvas) -> Result<()>,
    ) -> Result<()> {
        self.painter.prepare(recorder, view, draw)?;
        let [r, g, b, a] = (background.with_w(1.0) * background.w).as_dvec4().to_array();
        let colors = [Some(wgpu::RenderPassColorAttachment {
            view: self.multisampled.as_ref().unwrap_or(&self.picture),
            depth_slice: None,
            resolve_target: self.multisampled.as_ref().map(|_| &self.picture),
            ops: wgpu::Operations {
                load: wgpu::LoadOp::Clear(wgpu::Color { r, g, b, a }),
                store: wgpu::StoreOp::Store,
            },
        })];
        self.painter.render(&mut recorder.render_pass(wgpu::RenderPassDescriptor {
            label: Some("film"),
            color_attachments: &colors,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    store: wgpu::StoreOp::Discard,
                }),
                stencil_ops: None,
            }),
            ..Default::default()
        }));
        Ok(())
    }

    fn read(&self, recorder: &mut Recorder) -> Result<Readback<u32>> {
        let (texture, row) = (self.picture.texture(), row_length(self.size()));
        let pixels = Buffer::<u32>::new(&self.gpu, "pixels", row * texture.height())?;
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(4 * row),
            rows_per_image: None,
        };
        recorder.encoder().copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: pixels.raw(), layout },
            texture.size(),
        );
        recorder.read(&pixels, 0..pixels.len())
    }

    /// Submits a copy of the last picture to the host, and resolves to it.
    pub async fn develop(&self) -> Result<Image> {
        let (size, words) =
            (self.size(), self.gpu.run(|recorder| self.read(recorder)).await?.wait().await?);
        let rows = words.chunks_exact(row_length(size) as usize);
        Ok(Image {
            size,
            pixels: rows
                .flat_map(|row| &row[..size.x as usize])
                .map(|pixel| pixel.to_le_bytes())
                .collect(),
        })
    }

    /// Submits [`Film::expose`], and resolves to the picture.
    pub async fn shoot(
        &mut self,
        view: &View,
        background: Vec4,
        draw: impl FnOnce(&mut Canvas) -> Result<()>,
    ) -> Result<Image> {
        self.gpu.clone().run(|recorder| self.expose(recorder, view, background, draw)).await?;
        self.develop().await
    }

    /// The blocking twin of [`Film::shoot`].
    pub fn shoot_blocking(
        &mut self,
        view: &View,
        background: Vec4,
        draw: impl FnOnce(&mut Canvas) -> Result<()>,
    ) -> Result<Image> {
        pollster::block_on(self.shoot(view, background, draw))
    }
}
