//! A frame's draws: gathered into the caller's encoder, and then replayed in their pass.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use glam::{Mat4, Vec3};

use super::depth_sort::DepthSort;
use super::lines::Segment;
use super::liquid::LiquidLayer;
use super::pick::Picker;
use super::target::Style;
use super::wires::Wire;
use super::{Mesh, Target, View};
use crate::gpu::{Bindings, BoundDraw, Buffer, Count, DrawPipeline, Gpu, Kernel, Recorder, Shader};
use crate::{Result, gpu_struct};

gpu_struct! {
    pub(super) struct Sight {
        clip_from_world: Mat4,
        right: Vec3,
        lag: f32,
        up: Vec3,
        // The width of a pixel where clip space has w = 1.
        pixel: f32,
        back: Vec3,
        // 1 if the view has no perspective.
        is_flat: u32,
        eye: Vec3,
    }
}

/// Draws one view. It keeps its pipelines, so keep it from frame to frame.
pub struct Painter {
    gpu: Gpu,
    target: Target,
    /// By style, and by whatever else the shader was made from.
    pipelines: HashMap<(Style, String), DrawPipeline>,
    draws: Vec<Draw>,
    /// For indirect draws.
    arguments: PerFrame<Buffer<u32>>,
    pub(super) wires: PerFrame<Buffer<Wire>>,
    pub(super) segments: PerFrame<Buffer<Segment>>,
    pub(super) sorts: PerFrame<DepthSort>,
    pub(super) liquids: PerFrame<LiquidLayer>,
    pub(super) picker: Picker,
    pub(super) join_ends: Option<Kernel>,
    pub(super) wire_box: Mesh,
    pub(super) wire_sphere: Mesh,
    pub(super) sampler: wgpu::Sampler,
}

/// Things of which a frame takes one for each draw that needs one, and which later frames use again.
pub(super) struct PerFrame<T> {
    all: Vec<T>,
    used: usize,
}

impl<T> Default for PerFrame<T> {
    fn default() -> Self {
        Self { all: Vec::new(), used: 0 }
    }
}

impl<T> PerFrame<T> {
    pub fn next(&mut self, new: impl FnOnce() -> Result<T>) -> Result<&mut T> {
        if self.used == self.all.len() {
            self.all.push(new()?);
        }
        self.used += 1;
        Ok(&mut self.all[self.used - 1])
    }
}

struct Draw {
    bound: BoundDraw,
    /// Each with the byte that it is read from.
    buffers: Vec<(wgpu::Buffer, u64)>,
    launch: Launch,
}

enum Launch {
    Direct(u32, Vec<Range<u32>>),
    Indirect(wgpu::Buffer),
}

/// Which instances are drawn.
#[derive(Clone)]
pub(super) enum Amount {
    First(Count),
    Ranges(Vec<Range<u32>>),
}

/// What one draw is made of.
pub(super) struct Stroke<'a> {
    pub style: Style,
    /// What tells its shader from others of that style.
    pub variant: String,
    pub shader: &'a dyn Fn() -> Shader,
    pub bindings: Bindings,
    pub buffers: Vec<(wgpu::Buffer, u64)>,
    pub vertices: u32,
    pub amount: Amount,
}

/// A frame in the making. Draw what is solid first, and then what glows or can be seen through.
pub struct Canvas<'a, 'encoder> {
    /// What the draws from here on are seen with.
    pub view: View,
    pub(super) painter: &'a mut Painter,
    pub(super) recorder: &'a mut Recorder<'encoder>,
}

impl Painter {
    /// For passes with these attachments.
    pub fn new(gpu: &Gpu, target: Target) -> Result<Self> {
        target.check(gpu)?;
        let smooth = wgpu::FilterMode::Linear;
        Ok(Self {
            gpu: gpu.clone(),
            target,
            pipelines: HashMap::new(),
            draws: Vec::new(),
            arguments: PerFrame::default(),
            wires: PerFrame::default(),
            segments: PerFrame::default(),
            sorts: PerFrame::default(),
            liquids: PerFrame::default(),
            picker: Picker::default(),
            join_ends: None,
            wire_box: Mesh::wire_box(gpu)?,
            wire_sphere: Mesh::wire_sphere(gpu)?,
            sampler: gpu.device().create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: smooth,
                min_filter: smooth,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                ..Default::default()
            }),
        })
    }

    /// Replaces the last frame's draws with those of `draw`. Call it after the frame's steps.
    pub fn prepare(
        &mut self,
        recorder: &mut Recorder,
        view: &View,
        draw: impl FnOnce(&mut Canvas) -> Result<()>,
    ) -> Result<()> {
        self.draws.clear();
        for used in [
            &mut self.arguments.used,
            &mut self.wires.used,
            &mut self.segments.used,
            &mut self.sorts.used,
            &mut self.liquids.used,
        ] {
            *used = 0;
        }
        let drawn = draw(&mut Canvas { view: *view, painter: self, recorder });
        self.picker.end_frame();
        drawn
    }

    /// Draws what was prepared. The pass must be submitted together with that encoder.
    pub fn render(&self, pass: &mut wgpu::RenderPass) {
        for Draw { bound, buffers, launch } in &self.draws {
            bound.set(pass);
            (0..).zip(buffers).for_each(|(slot, (buffer, start))| {
                pass.set_vertex_buffer(slot, buffer.slice(*start..))
            });
            match launch {
                Launch::Direct(vertices, ranges) => {
                    ranges.iter().for_each(|range| pass.draw(0..*vertices, range.clone()))
                }
                Launch::Indirect(arguments) => pass.draw_indirect(arguments, 0),
            }
        }
    }
}

impl<'encoder> Canvas<'_, 'encoder> {
    /// For compute work of your own before the pass.
    pub fn recorder(&mut self) -> &mut Recorder<'encoder> {
        self.recorder
    }

    pub(super) fn add(&mut self, stroke: Stroke) -> Result<()> {
        let Stroke { style, variant, shader, bindings, buffers, vertices, amount } = stroke;
        let launch = match amount {
            _ if vertices == 0 => return Ok(()),
            Amount::First(count) if count.max() == 0 => return Ok(()),
            Amount::First(Count::Known(count)) => {
                Launch::Direct(vertices, std::iter::once(0..count).collect())
            }
            Amount::Ranges(ranges) => Launch::Direct(vertices, ranges),
            Amount::First(count) => {
                let Painter { arguments, gpu, .. } = self.painter;
                let arguments = arguments.next(|| Buffer::new(gpu, "words of a draw", 4))?;
                self.recorder.write(arguments, 0, &[vertices])?;
                self.recorder.write_count(&count, arguments, 1)?;
                Launch::Indirect(arguments.raw().clone())
            }
        };
        let bindings = bindings.value("sight", &self.sight());
        let Painter { gpu, target, pipelines, draws, .. } = self.painter;
        let pipeline = match pipelines.entry((style, variant)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let pipeline = target.pipeline(gpu, shader().declare::<Sight>(), &new.key().0)?;
                new.insert(pipeline)
            }
        };
        draws.push(Draw { bound: pipeline.bind(self.recorder, &bindings)?, buffers, launch });
        Ok(())
    }

    pub(super) fn sight(&self) -> Sight {
        let View { eye_from_world, projection, size, lag, .. } = self.view;
        let [right, up, back, eye] =
            [0, 1, 2, 3].map(|column| eye_from_world.inverse().col(column).truncate());
        let pixel = 2.0 / (projection.y_axis.y.abs() * size.y.max(1) as f32);
        let (clip_from_world, is_flat) = (projection * eye_from_world, self.view.is_flat().into());
        Sight { clip_from_world, right, lag, up, pixel, back, is_flat, eye }
    }
}
