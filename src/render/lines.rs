//! Links and trails. A kernel turns each into segments, which are drawn as lines.

use glam::Vec3;

use super::painter::Amount;
use super::{Canvas, Instances, Look, Shape};
use crate::error::{Short, ensure};
use crate::gpu::{Buffer, Gpu, GpuType, Kernel, Shader, library};
use crate::lazy::made;
use crate::world::{Pool, World};
use crate::{Error, Result, gpu_struct};

gpu_struct! {
    pub(super) struct Segment { start: Vec3, color: u32, end: Vec3, time: f32 }

    struct NewestSegment { trails: u32, slots: u32, slot: u32, seconds: f32, time: f32, speed: f32 }
}

fn lines_of(segments: &Buffer<Segment>, count: impl Into<crate::gpu::Count>) -> Result<Instances> {
    Instances::of_buffer(segments, count, "start")?.end("end")?.color("color")
}

impl Canvas<'_, '_> {
    /// Draws a line for each link, between the instances of the pools of its `a` and its `b`. The
    /// look's `size` is half their width. `color` may name a field of the links, as for [`Instances::color`].
    pub fn links<L: GpuType>(
        &mut self,
        world: &mut World,
        links: Pool<L>,
        [a, b]: [&Instances; 2],
        color: Option<&str>,
        look: &Look,
    ) -> Result<()> {
        let pools = [a, b].map(|end| end.pool.map(|(name, _)| name));
        let (ends, count) = world.link_ends(self.recorder, links, pools)?;
        let links = Instances::unplaced(world, links)?;
        let links = color.into_iter().try_fold(links, Instances::color)?;

        let (gpu, sight) = (self.recorder.gpu().clone(), self.sight());
        let join = made(&mut self.painter.join_ends, || {
            let readers = ["links", "a", "b"].map(Instances::wgsl);
            let shader = readers.into_iter().fold(Shader::new("links"), Shader::import);
            shader
                .declare::<Segment>()
                .source(library!("render/links.wgsl"))
                .kernel(&gpu, "join_ends")
        })?;
        let segments = self.painter.segments.next(|| Buffer::new(&gpu, "links", 0))?;
        segments.reserve(&gpu, "links", count.max())?;
        let bindings = (links.bindings("links")?.and(&a.bindings("a")?).and(&b.bindings("b")?))
            .buffer("link_ends", &ends)
            .buffer("segments", segments)
            .value("sight", &sight)
            .value("speed", &look.speed)
            .count("count", &count);
        self.recorder.dispatch(join, &count, &bindings)?;
        let lines = lines_of(segments, count)?;
        self.draw(&lines, &Look { shape: Shape::Line, ..*look })
    }
}

/// The paths that instances have lately taken. It keeps 32 bytes for each of them and each sixtieth of a second.
pub struct Trails {
    seconds: f32,
    extend: Kernel,
    /// A ring of slots for each place in the pool. Segments stand alone, so entities may change places.
    segments: Buffer<Segment>,
    slots: u32,
    slot: u32,
    /// The world's steps when it was last drawn, the seconds that they came to, and when the newest slot began.
    clock: Option<(u64, f64, f64)>,
}

impl Trails {
    /// Trails that fade out in this many of the world's seconds, up to 4.
    pub fn new(gpu: &Gpu, seconds: f32) -> Result<Self> {
        ensure!(
            seconds > 0.0 && seconds <= 4.0,
            "a trail lasts up to 4 seconds, not {}",
            Short(seconds)
        );
        let shader = Shader::new("trails").import(Instances::wgsl("heads"));
        let shader = shader.declare::<Segment>().declare::<NewestSegment>();
        Ok(Self {
            seconds,
            extend: shader.source(library!("render/trails.wgsl")).kernel(gpu, "extend_trails")?,
            segments: Buffer::new(gpu, "segments of trails", 0)?,
            slots: (60.0 * seconds).ceil() as u32 + 1,
            slot: 0,
            clock: None,
        })
    }

    /// Extends the trails along the velocities of `heads`, in their colours, and draws them. The look's
    /// `size` is half their width. Call it in each frame.
    pub fn draw(
        &mut self,
        world: &World,
        canvas: &mut Canvas,
        heads: &Instances,
        look: &Look,
    ) -> Result<()> {
        let Amount::First(count) = &heads.amount else {
            return Err(Error::Input(
                "trails follow a whole pool or buffer, and not ranges".into(),
            ));
        };
        let (steps, time, began) = self.clock.unwrap_or((world.steps(), 0.0, 0.0));
        let time =
            time + world.steps().saturating_sub(steps) as f64 * f64::from(world.step_length());
        let now = time - f64::from(canvas.view.lag);

        let trails = count.likely().max(self.segments.len() / self.slots);
        canvas.recorder.gpu().check_fits(
            "trails",
            trails.into(),
            u64::from(self.slots) * Buffer::<Segment>::STRIDE,
        )?;
        self.segments.grow(canvas.recorder, "segments of trails", trails * self.slots)?;
        let (slots, slot, seconds) =
            (self.slots, self.slot, ((now - began) as f32).clamp(0.0, self.seconds));
        let newest =
            NewestSegment { trails, slots, slot, seconds, time: now as f32, speed: look.speed };
        let bindings = (heads.bindings("heads")?.buffer("segments", &self.segments))
            .value("newest", &newest)
            .value("sight", &canvas.sight())
            .count("count", count);
        canvas.recorder.dispatch(&self.extend, trails, &bindings)?;

        let is_full = seconds >= 0.99 * self.seconds / (slots - 1) as f32;
        self.slot = (slot + u32::from(is_full)) % slots;
        self.clock = Some((world.steps(), time, if is_full { now } else { began }));
        let lines =
            lines_of(&self.segments, trails * slots)?.fading("time", now as f32, self.seconds)?;
        canvas.draw(&lines, &Look { shape: Shape::Line, ..*look })
    }
}
