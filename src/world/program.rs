//! A world's kernel: compiled, and run.

use super::channels::Channels;
use super::compose::{Composition, KernelContext};
use super::state::{GridPart, Parts, record_name};
use crate::Result;
use crate::entities::Random;
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Gpu, Kernel, Layout, Recorder, Shader, Source, library};
use crate::parallel::SearchLoad;
use crate::spatial::{Cast, Job, Planned, Rounds, Scene, dimensions_of};

/// What a kernel was asked to be. Parts are by name and index.
#[derive(Clone)]
pub(super) struct Spec {
    pub pool: usize,
    pub source: Source,
    pub imports: Shader,
    pub params: Option<&'static Layout>,
    pub bindings: Bindings,
    pub pools: Vec<(String, usize)>,
    pub grids: Vec<(String, usize)>,
    pub queues: Vec<(String, usize)>,
    pub colliders: Vec<(String, usize)>,
    pub contacts: Vec<(String, usize)>,
    pub boards: Vec<(String, usize)>,
    /// Which of `grids` calls `pair`.
    pub interaction: Option<usize>,
}

impl Spec {
    pub fn new(pool: usize, source: Source) -> Self {
        Self {
            pool,
            source,
            imports: Shader::new("imports"),
            params: None,
            bindings: Bindings::new(),
            pools: Vec::new(),
            grids: Vec::new(),
            queues: Vec::new(),
            colliders: Vec::new(),
            contacts: Vec::new(),
            boards: Vec::new(),
            interaction: None,
        }
    }

    pub fn has_name(&self, name: &str) -> bool {
        [&self.pools, &self.grids, &self.queues, &self.colliders, &self.contacts, &self.boards]
            .into_iter()
            .flatten()
            .any(|(known, _)| known == name)
    }

    /// The grid that the kernel can read its own entities from.
    fn own_grid(&self, parts: &Parts) -> Option<&(String, usize)> {
        let grids = self.interaction.map_or(&self.grids[..], |index| &self.grids[index..=index]);
        grids.iter().find(|(_, grid)| parts.grids[*grid].pool == self.pool)
    }
}

enum Body {
    Update(Rounds),
    /// With the index of its grid.
    Interact(Box<Planned>, usize),
}

pub(super) struct Program {
    spec: Spec,
    /// The text of its file when that was last tried, which may have been wrong.
    last_tried: Source,
    /// What the caller bound in the last run.
    last_bindings: Bindings,
    kernel: Kernel,
    body: Body,
    channels: Channels,
    despawns: bool,
}

impl Program {
    pub fn new(gpu: &Gpu, parts: &mut Parts, spec: Spec) -> Result<Self> {
        let composition = Composition::new(gpu, parts, &spec)?;
        let despawns = composition.mentions("despawn");
        let needed: &[_] = if spec.interaction.is_some() {
            &["Sum", "begin", "pair", "finish"]
        } else {
            &["update"]
        };
        if let Some(missing) = needed.iter().find(|name| !composition.mentions(name)) {
            return Err(spec.source.error(format!("the kernel must define `{missing}`")));
        }
        let shader = composition.shader.source(match spec.own_grid(parts) {
            Some((name, _)) => library!("world/take_from_grid.wgsl").replacing("GRID", name),
            None => library!("world/take_from_pool.wgsl"),
        });

        let own_type = parts.packing(spec.pool).layout.name();
        let (kernel, body) = match spec.interaction.map(|index| &spec.grids[index]) {
            Some((name, index)) => {
                let grid = &parts.grids[*index];
                let hooks = shader.source(
                    library!("world/interact.wgsl")
                        .replacing("POOL", &record_name(grid.pool))
                        .replacing("OWN_TYPE", &own_type)
                        .replacing("OTHER_TYPE", &parts.packing(grid.pool).layout.name()),
                );
                let mut planned = Planned::new(cast(parts, &spec, name, *index)?, hooks);
                (planned.kernel(gpu, &grid.raw)?, Body::Interact(Box::new(planned), *index))
            }
            None => {
                let shader = shader
                    .import(Rounds::wgsl(gpu))
                    .source(library!("world/update.wgsl").replacing("OWN_TYPE", &own_type));
                (shader.kernel(gpu, "update_entities")?, Body::Update(Rounds::default()))
            }
        };
        let channels = Channels::new(gpu, composition.channels)?;
        channels.nurseries().for_each(|pool| parts.pools[pool].raw.breeds = true);
        Ok(Self {
            last_tried: spec.source.clone(),
            last_bindings: Bindings::new(),
            spec,
            kernel,
            body,
            channels,
            despawns,
        })
    }

    pub fn reload(&mut self, gpu: &Gpu, parts: &mut Parts, source: Source) -> Result<()> {
        let reloaded = Self::new(gpu, parts, Spec { source, ..self.spec.clone() })?;
        // Otherwise a variable that nothing is bound to would only show at the next step.
        reloaded
            .kernel
            .check_user_variables(&self.spec.bindings.clone().and(&self.last_bindings))?;
        *self = Self { last_bindings: std::mem::take(&mut self.last_bindings), ..reloaded };
        Ok(())
    }

    /// The kernel's file, if it has changed since it was last asked for.
    pub fn changed_source(&mut self) -> Option<Source> {
        // Editors remove a file for a moment as they save it.
        let source = Source::read(self.last_tried.path()?).ok()?;
        (source != std::mem::replace(&mut self.last_tried, source.clone())).then_some(source)
    }

    /// The caller's buffers and textures that a run with `bindings` writes.
    pub fn written(&self, bindings: &Bindings) -> (Vec<Buffer<u32>>, Vec<wgpu::Texture>) {
        self.kernel.written(&self.spec.bindings.clone().and(bindings))
    }

    pub fn run(
        &mut self,
        recorder: &mut Recorder,
        parts: &mut Parts,
        (random, step): (Random, u64),
        bindings: Bindings,
    ) -> Result<()> {
        let (spec, own) = (&self.spec, self.spec.pool);
        self.last_bindings = bindings;
        let mut bindings = spec.bindings.clone().and(&self.last_bindings);
        for (name, grid) in &spec.grids {
            let grid = &parts.grids[*grid];
            ensure!(
                grid.is_built,
                "`{}` needs the grid `{name}`, which this step has not built",
                spec.source.label()
            );
            bindings = bindings.and(&grid.raw.bindings(name));
        }

        for (name, colliders) in &spec.colliders {
            let colliders = &parts.colliders[*colliders];
            let is_built = colliders.built_in_order.is_some();
            ensure!(
                is_built,
                "`{}` needs the colliders `{name}`, which this step has not built",
                spec.source.label()
            );
            bindings = bindings.and(&colliders.raw.bindings(name));
        }
        let deposits = |name: &str| self.kernel.uses(&format!("{name}_deposits"));
        for (name, board) in &spec.boards {
            bindings = bindings.and(&parts.boards[*board].raw().bindings(
                recorder.gpu(),
                name,
                deposits(name),
            )?);
        }
        for (name, contacts) in &spec.contacts {
            bindings = bindings.and(&parts.bind_touches(recorder, *contacts, own, name)?);
        }

        let own_grid = spec.own_grid(parts).map(|(_, grid)| *grid);
        if own_grid != parts.pools[own].sorted_by {
            ensure!(
                own_grid.is_none() || spec.interaction.is_none(),
                "`{}` interacts through a grid of its own pool, so build that one last",
                spec.source.label()
            );
            parts.bring_home(recorder, own)?;
        }
        bindings = bindings.and(&self.channels.open(recorder, parts, own)?);

        let (pool, count) = (&parts.pools[own].raw, parts.pools[own].raw.count());
        let context = KernelContext {
            regions: self.channels.regions,
            random_key: random.key(),
            step_number: step as u32,
            is_in_grid: parts.pools[own].is_in_grid.into(),
        };
        bindings = bindings
            .and(&pool.shelf.bindings())
            .count("subject_count", &count)
            .value("kernel_context", &context);
        match &mut self.body {
            Body::Update(rounds) => {
                let searched = spec.grids.iter().map(|(_, grid)| &parts.grids[*grid]);
                let subjects = |grid: &GridPart| (grid.pool != own).then(|| count.max());
                let tests = searched.map(|grid| grid.raw.load(subjects(grid)).tests).sum();
                let load = SearchLoad { candidates: 0, tests };
                rounds.record(
                    recorder,
                    &self.kernel,
                    &Job { load, ..Job::over(&count) },
                    bindings,
                )?;
            }
            Body::Interact(planned, grid) => {
                planned.record(
                    recorder,
                    Scene { grid: &parts.grids[*grid].raw, subjects: count.clone(), bindings },
                )?;
            }
        }

        let pool = &mut parts.pools[own];
        pool.is_in_grid = false;
        pool.raw.has_deaths |= self.despawns;
        for (_, board) in spec.boards.iter().filter(|(name, _)| deposits(name)) {
            parts.boards[*board].raw().settle(recorder)?;
        }
        self.channels.close(recorder, parts, &count)
    }

    pub fn check(&mut self) -> Result<()> {
        match &mut self.body {
            Body::Update(rounds) => rounds.check(&self.spec.source.label()),
            Body::Interact(planned, _) => planned.check(),
        }
    }
}

fn cast(parts: &Parts, spec: &Spec, name: &str, grid: usize) -> Result<Cast> {
    let (grid, shelf) = (&parts.grids[grid], &parts.pools[spec.pool].raw.shelf);
    if grid.pool == spec.pool {
        return Ok(Cast::within(&grid.raw, name));
    }
    let field = &grid.position_field;
    ensure!(
        dimensions_of(shelf.packing.layout, field)? == grid.raw.format.dimensions,
        "`{field}` must have the same type in both pools"
    );
    let subjects =
        library!("world/subjects.wgsl").replacing("FIELD", field).replacing("GRID", name);
    let wgsl = grid.raw.wgsl(name).import(shelf.wgsl("own")).source(subjects);
    Ok(Cast { wgsl, grid_name: name.to_owned(), same_set: false })
}
