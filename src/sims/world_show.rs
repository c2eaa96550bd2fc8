//! A model made of a world and two closures.

use super::{Controls, Live, Parameter, Parameters, Show, WorldModel};
use crate::Result;
use crate::render::{Camera, Canvas};
use crate::world::{Step, World};

type Work<P> = Box<dyn FnMut(&mut Step, &P) -> Result<()>>;
type Control<P> = Box<dyn FnMut(&mut P, &Controls)>;
type Drawing = Box<dyn FnMut(&mut World, &mut Canvas) -> Result<()>>;

/// Makes a [`WorldModel`] of any world, with a control for each field of `P`. Kernels that came from
/// [`Source::read`](crate::gpu::Source::read) are reloaded as their files change.
pub struct WorldShow<P = ()> {
    world: World,
    camera: Camera,
    params: P,
    work: Work<P>,
    drawing: Drawing,
    control: Control<P>,
}

impl<P: Parameters> WorldShow<P> {
    /// `work` records a step, and `drawing` draws the world.
    pub fn new(
        world: World,
        camera: Camera,
        work: impl FnMut(&mut Step, &P) -> Result<()> + 'static,
        drawing: impl FnMut(&mut World, &mut Canvas) -> Result<()> + 'static,
    ) -> Self {
        Self {
            world,
            camera,
            params: P::default(),
            work: Box::new(work),
            drawing: Box::new(drawing),
            control: Box::new(|_, _| {}),
        }
    }

    /// Lets the keys and the pointer change the parameters, before each frame's steps.
    pub fn with_controls(self, control: impl FnMut(&mut P, &Controls) + 'static) -> Self {
        Self { control: Box::new(control), ..self }
    }
}

impl<P: Parameters> Live for WorldShow<P> {
    fn steps(&self) -> u64 {
        self.world.steps()
    }

    fn parameters(&self) -> Vec<Parameter> {
        self.params.list()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.params.set(key, value)
    }
}

impl<P: Parameters> Show for WorldShow<P> {
    fn camera(&self) -> Camera {
        self.camera
    }

    fn step_length(&self) -> f32 {
        self.world.step_length()
    }

    fn advance(&mut self, encoder: &mut wgpu::CommandEncoder, steps: u64) -> Result<()> {
        self.record_steps(encoder, steps)
    }

    fn draw(&mut self, canvas: &mut Canvas) -> Result<()> {
        (self.drawing)(&mut self.world, canvas)
    }

    fn control(&mut self, _: &mut wgpu::CommandEncoder, controls: &Controls) -> Result<bool> {
        (self.control)(&mut self.params, controls);
        Ok(false)
    }

    fn reload(&mut self) -> Result<usize> {
        self.world.reload_changed()
    }
}

impl<P: Parameters> WorldModel for WorldShow<P> {
    fn stepping(&mut self) -> Result<(&mut World, impl FnMut(&mut Step) -> Result<()>)> {
        Ok((&mut self.world, |step: &mut Step| (self.work)(step, &self.params)))
    }
}
