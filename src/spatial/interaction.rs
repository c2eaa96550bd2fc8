//! An interaction that is written once and runs under any plan.

use super::Grid;
use super::list_passes::{ListFormat, ListPasses};
use super::raw_grid::RawGrid;
use super::traversal::{Scene, SearchSets, Stage, Traversal, Walk};
use crate::Result;
use crate::error::ensure;
use crate::gpu::{Bindings, Gpu, Kernel, Recorder, Shader, library};
use crate::lazy::made;

/// Calls the WGSL functions `begin`, `pair` and `finish` for each point of a grid and its
/// neighbours, by the grid's [`Plan`](super::Plan). The grid's WGSL is there as `near`.
///
/// ```wgsl
/// alias Sum = f32;    // or a struct of numbers
/// fn begin(slot: u32, me: Point3) -> Sum { return 0.0; }
/// fn pair(sum: ptr<function, Sum>, me: Point3, other: Point3, link: Link) { *sum += 1.0; }
/// fn finish(slot: u32, me: Point3, sum: Sum) { density[me.index] = sum; }
/// ```
///
/// A `Link` has `delta`, from `me` to the nearest image of `other`, `distance_squared`, `slot`
/// and `other_slot`.
pub struct Interaction(Planned);

impl Interaction {
    /// Between each point of `grid` and the others within its radius.
    pub fn new<T>(gpu: &Gpu, grid: &Grid<T>, shader: Shader) -> Result<Self> {
        Self::of(gpu, &grid.raw, SearchSets::within(&grid.raw, "near"), shader)
    }

    /// Between each point of `queries` and the points of `grid` within the radius of `grid`.
    pub fn between<Q, T>(
        gpu: &Gpu,
        queries: &Grid<Q>,
        grid: &Grid<T>,
        shader: Shader,
    ) -> Result<Self> {
        Self::of(gpu, &grid.raw, SearchSets::between(&queries.raw, &grid.raw)?, shader)
    }

    fn of(gpu: &Gpu, grid: &RawGrid, sets: SearchSets, shader: Shader) -> Result<Self> {
        let mut planned = Planned::new(sets, shader.source(library!("spatial/interaction.wgsl")));
        planned.kernel(gpu, grid)?;
        Ok(Self(planned))
    }

    /// Records the interaction. `bindings` are those of the caller's own variables.
    pub fn record<T>(
        &mut self,
        recorder: &mut Recorder,
        grid: &Grid<T>,
        bindings: &Bindings,
    ) -> Result<()> {
        self.run(recorder, &grid.raw, None, bindings)
    }

    /// As [`Interaction::record`], for one made by [`Interaction::between`].
    pub fn record_between<Q, T>(
        &mut self,
        recorder: &mut Recorder,
        queries: &Grid<Q>,
        grid: &Grid<T>,
        bindings: &Bindings,
    ) -> Result<()> {
        self.run(recorder, &grid.raw, Some(&queries.raw), bindings)
    }

    fn run(
        &mut self,
        recorder: &mut Recorder,
        grid: &RawGrid,
        queries: Option<&RawGrid>,
        bindings: &Bindings,
    ) -> Result<()> {
        ensure!(
            self.0.traversal.sets.same_set == queries.is_none(),
            "`Interaction::new` goes with `record`, and `Interaction::between` with `record_between`"
        );
        let mut scene = Scene::new(grid, queries);
        scene.bindings = scene.bindings.and(&bindings.for_user());
        self.0.record(recorder, scene, None)
    }

    /// Fails if the driver has ended one of the interaction's loops early. Never waits.
    pub fn check(&mut self) -> Result<()> {
        self.0.check()
    }
}

/// Runs the hooks of `visit.wgsl` fused with the search, or from lists, as the grid's plan says.
pub(crate) struct Planned {
    traversal: Traversal,
    stage: Stage,
    lists: StoredLists,
    /// Whether the hooks leave no storage bindings for lists or units. A search without them is the same.
    is_too_full: bool,
}

impl Planned {
    pub fn new(sets: SearchSets, hooks: Shader) -> Self {
        let traversal = Traversal::new(sets, hooks, false);
        Self {
            traversal,
            stage: Stage::default(),
            lists: StoredLists::default(),
            is_too_full: false,
        }
    }

    /// How the hooks are called under the grid's present plan, and whether that is from lists.
    fn walk(&mut self, gpu: &Gpu, grid: &RawGrid) -> Result<(Walk, bool)> {
        let has_lists = grid.plan().stores_lists();
        let planned = if has_lists { Walk::replaying(grid) } else { Walk::finding(grid) };
        if !self.is_too_full && self.traversal.kernel(gpu, planned).is_ok() {
            return Ok((planned, has_lists));
        }
        // Any other fault is in this kernel too.
        self.traversal.kernel(gpu, Walk::alone(grid))?;
        self.is_too_full = true;
        Ok((Walk::alone(grid), false))
    }

    /// The kernel that calls the hooks under the grid's present plan.
    pub fn kernel(&mut self, gpu: &Gpu, grid: &RawGrid) -> Result<Kernel> {
        let (walk, _) = self.walk(gpu, grid)?;
        self.traversal.kernel(gpu, walk)
    }

    /// With `shared`, the subjects must be the grid's own records.
    pub fn record(
        &mut self,
        recorder: &mut Recorder,
        mut scene: Scene,
        shared: Option<&mut StoredLists>,
    ) -> Result<()> {
        let (walk, has_lists) = self.walk(recorder.gpu(), scene.grid)?;
        if has_lists {
            let lists = match shared {
                Some(shared) => {
                    let sets = || SearchSets::within(scene.grid, "near");
                    shared.bind(recorder, sets, Scene::new(scene.grid, None))?
                }
                None => {
                    self.lists.is_current = false;
                    self.lists.bind(recorder, || self.traversal.sets.clone(), scene.clone())?
                }
            };
            scene.bindings = scene.bindings.and(&lists);
        } else {
            self.lists = StoredLists::default();
        }
        let subjects = 0..scene.subjects.max();
        let scene = self.stage.prepare(recorder, &self.traversal.sets, walk, scene)?;
        self.traversal.record(recorder, walk, &scene, subjects)
    }

    pub fn check(&mut self) -> Result<()> {
        self.lists.check().and(self.traversal.check())
    }
}

/// The lists that a plan replays. They serve any number of interactions, until the next build.
#[derive(Default)]
pub(crate) struct StoredLists {
    passes: Option<ListPasses>,
    pub is_current: bool,
}

impl StoredLists {
    fn bind(
        &mut self,
        recorder: &mut Recorder,
        sets: impl FnOnce() -> SearchSets,
        scene: Scene,
    ) -> Result<Bindings> {
        let format = ListFormat { by_index: false, half: false, kept: true };
        let passes =
            made(&mut self.passes, || ListPasses::new(recorder.gpu(), &sets(), format, 0))?;
        if !self.is_current {
            passes.record(recorder, scene)?;
            self.is_current = true;
        }
        Ok(Bindings::new()
            .buffer("stored_starts", &passes.starts)
            .buffer("stored_neighbors", &passes.neighbors))
    }

    pub fn check(&mut self) -> Result<()> {
        self.passes.as_mut().map_or(Ok(()), ListPasses::check)
    }
}
