//! A set of colliders, sorted into a grid with a level for each range of sizes.

use glam::{DVec3, IVec3, UVec2, Vec3};

use super::Collider;
use crate::error::{Short, ensure};
use crate::gpu::{
    Bindings, Buffer, Count, Gpu, GpuCount, GpuType, Kernel, Recorder, Shader, Store, library,
};
use crate::parallel::{Crowding, SearchLoad, SortPasses, workgroup_scan_wgsl};
use crate::spatial::RecordFormat;
use crate::spatial::desc::Wrapping;
use crate::{Error, Result, gpu_struct};

/// Each level holds at least a fourfold range of radii, and the last holds all that are left.
const MOST_LEVELS: usize = 16;
const LEAST_BUCKETS: u32 = 1024;
/// The words of `Survey` in `survey.wgsl`.
const SURVEY_WORDS: u32 = 6 + 3 * 256;

gpu_struct! {
    /// A negative radius stands for a collider with none: two of those never touch. `layers` has
    /// the layers and then the mask, each folded into 16 bits.
    struct ColliderBound { center: Vec3, radius: f32, layers: u32, index: u32, cell: UVec2 }

    /// It holds the bounds with radii over `above`, up to `largest`, in cells as wide as `reach`.
    struct ColliderLevel { cells_per_period: IVec3, largest: f32, above: f32, reach: f32, has_solids: u32 }

    pub(super) struct ColliderLevels {
        levels: [ColliderLevel; MOST_LEVELS],
        low: Vec3,
        count: u32,
        high: Vec3,
        colliders: u32,
        period: Vec3,
        buckets: u32,
        period_rounding: Vec3,
        strides: UVec2,
    }

    struct ColliderSettings { period: Vec3, least_reach: f32, period_rounding: Vec3 }
}

/// The settings of a set of colliders.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColliderDesc {
    /// 3 for spheres, 2 for circles.
    pub dimensions: usize,
    /// The length after which each axis repeats, or 0 if it does not. Only a collider's nearest
    /// image counts.
    pub period: DVec3,
    /// Cells are never narrower than this. For rays and nearest neighbours among colliders that
    /// are far apart for their size, set it to about their spacing.
    pub least_cell: f32,
    /// Tests every collider against every other.
    pub brute_force: bool,
}

impl Default for ColliderDesc {
    fn default() -> Self {
        Self { dimensions: 3, period: DVec3::ZERO, least_cell: 0.0, brute_force: false }
    }
}

impl ColliderDesc {
    /// Refuses settings that make no sense.
    pub fn check(&self) -> Result<()> {
        let Self { dimensions, period, least_cell, .. } = *self;
        ensure!(matches!(dimensions, 2 | 3), "colliders have 2 or 3 dimensions, not {dimensions}");
        ensure!(
            period.as_vec3().is_finite()
                && period.min_element() >= 0.0
                && (dimensions == 3 || period.z == 0.0),
            "each of {dimensions} periodic lengths must be from 0 to 3e38, not {:?}",
            period.to_array()
        );
        ensure!(
            (0.0..1e30).contains(&least_cell),
            "the least cell must be a width, not {}",
            Short(least_cell)
        );
        Ok(())
    }

    pub(super) fn is_periodic(&self) -> bool {
        self.period != DVec3::ZERO
    }
}

/// Colliders in a grid, for [`Contacts`](super::Contacts) and for queries in any kernel.
///
/// Radii may differ by any factor. The grid fits itself to them on the GPU at each build.
pub struct Colliders {
    pub(super) desc: ColliderDesc,
    format: RecordFormat,
    measure: Kernel,
    choose_levels: Kernel,
    sort: SortPasses,
    crowding: Crowding,
    survey: Buffer<u32>,
    pub(super) levels: Buffer<ColliderLevels>,
    built_count: GpuCount,
    bucket_count: GpuCount,
    pub(super) count: Count,
    pub(super) colliders: Buffer<Collider>,
    unsorted: Buffer<ColliderBound>,
    sorted: Store,
}

impl Colliders {
    /// An empty set.
    pub fn new(gpu: &Gpu, desc: &ColliderDesc) -> Result<Self> {
        desc.check()?;
        let mut format = RecordFormat::carried(gpu, ColliderBound::LAYOUT, "center")?;
        if desc.dimensions == 2 {
            (format.dimensions, format.position) = (2, "record.center.xy".to_owned());
        }
        let survey = Shader::new("colliders")
            .import(bounds_wgsl())
            .import(GpuCount::wgsl())
            .import(workgroup_scan_wgsl(false))
            .declare::<ColliderSettings>()
            .define("MOST_LEVELS", MOST_LEVELS as u32)
            .define("LEAST_BUCKETS", LEAST_BUCKETS)
            .source(library!("spatial/collision/survey.wgsl"))
            .items_per_invocation(16);
        let hooks = Shader::new("colliders")
            .import(format.wgsl("grid", Wrapping::of_box(desc.is_periodic()), "private"))
            .import(levels_wgsl("grid"))
            .import(format.store.writer_wgsl("sorted"))
            .source(library!("spatial/collision/sort.wgsl"));
        Ok(Self {
            desc: *desc,
            measure: survey.kernel(gpu, "measure")?,
            choose_levels: survey.kernel(gpu, "choose_levels")?,
            sort: SortPasses::new(gpu, hooks)?,
            crowding: Crowding::new(gpu),
            survey: Buffer::new(gpu, "words", SURVEY_WORDS)?,
            levels: Buffer::new(gpu, "levels", 1)?,
            built_count: GpuCount::new(gpu, 0)?,
            bucket_count: GpuCount::new(gpu, 0)?,
            count: Count::Known(0),
            colliders: Buffer::new(gpu, "colliders", 0)?,
            unsorted: Buffer::new(gpu, "colliders", 0)?,
            sorted: Store::new(gpu, "colliders", format.store, 0)?,
            format,
        })
    }

    /// Sorts the first `count` of `colliders`. Contacts and queries read that buffer too, so leave
    /// it as it is until they have run. Colliders that are NaN or infinite are left out.
    pub fn build(
        &mut self,
        recorder: &mut Recorder,
        colliders: &Buffer<Collider>,
        count: impl Into<Count>,
    ) -> Result<()> {
        let count = count.into();
        let (most, likely) = (count.max(), count.likely());
        ensure!(most <= colliders.len(), "{most} colliders of a buffer of {}", colliders.len());
        self.unsorted.reserve(recorder.gpu(), "colliders", most)?;
        self.sorted.reserve(recorder.gpu(), "colliders", most)?;
        self.colliders = colliders.clone();

        let ColliderDesc { period, least_cell, brute_force, .. } = self.desc;
        let settings = ColliderSettings {
            period: period.as_vec3(),
            period_rounding: (period - period.as_vec3().as_dvec3()).as_vec3(),
            // Cells so wide that all colliders are in the one around the origin.
            least_reach: if brute_force { 1e18 } else { least_cell },
        };
        let bindings = Bindings::new()
            .count("count", &count)
            .value("settings", &settings)
            .buffer("colliders", colliders)
            .buffer("survey", &self.survey)
            .buffer("levels", &self.levels)
            .buffer("grid_levels", &self.levels)
            .buffer("built_count", &self.built_count.launch)
            .buffer("bucket_count", &self.bucket_count.launch)
            .buffer("unsorted", &self.unsorted)
            .and(&self.sorted.bindings("sorted"));
        recorder.dispatch(&self.measure, &count, &bindings)?;
        recorder.dispatch(&self.choose_levels, 1, &bindings)?;
        self.count = self.built_count.up_to(most, likely);
        let buckets_for = |count: u32| (2 * count.next_power_of_two()).max(LEAST_BUCKETS);
        let buckets = self.bucket_count.up_to(buckets_for(most), buckets_for(likely));
        self.sort.record(recorder, &count, &buckets, self.crowding.fullest(), bindings)?;
        self.crowding.follow(recorder, &self.sort)
    }

    /// The colliders of the last build.
    pub fn colliders(&self) -> &Buffer<Collider> {
        &self.colliders
    }

    /// How many there were.
    pub fn count(&self) -> &Count {
        &self.count
    }

    /// Fails if a build that has finished since the last call met NaN or infinity. Never waits.
    pub fn check(&mut self) -> Result<()> {
        match self.crowding.take_flagged()? {
            0 => Ok(()),
            count => Err(Error::BadPosition { record: "Collider".into(), count }),
        }
    }

    /// The WGSL of queries, with `name` at the start of each. Import it into a shader.
    ///
    /// | WGSL, for the name `rocks` | Result |
    /// |---|---|
    /// | `rocks_raycast(origin, direction, max_distance, mask)` | `found`, `index`, `distance` and `normal` of the first collider that the ray enters. If there is none, `distance` is `max_distance` |
    /// | `rocks_nearest(position, k, max_distance, mask)` | `count`, `indices` and `distances` of the k nearest centres, k ≤ 16 |
    /// | `rocks_collider(index)` | the [`Collider`] |
    pub fn wgsl(&self, name: &str) -> Shader {
        let queries = self.format.in_dimensions(library!("spatial/collision/queries.wgsl"));
        self.search_wgsl(name)
            .source(library!("spatial/collision/query_types.wgsl"))
            .source(queries.instance(name))
    }

    /// [`Colliders::wgsl`], and a source that may use `WIDEN` and `NARROW`.
    pub(crate) fn wgsl_with(&self, name: &str, source: crate::gpu::Source) -> Shader {
        self.wgsl(name).source(self.format.in_dimensions(source))
    }

    /// The bindings for [`Colliders::wgsl`] of the same name. Get them after each build.
    pub fn bindings(&self, name: &str) -> Bindings {
        Bindings::new()
            .buffer(format!("{name}_levels"), &self.levels)
            .buffer(format!("{name}_starts"), &self.sort.starts)
            .and(&self.sorted.bindings(&format!("{name}_records")))
            .buffer(format!("{name}_colliders"), &self.colliders)
    }

    pub(super) fn search_wgsl(&self, name: &str) -> Shader {
        self.format
            .searcher_wgsl(name, Wrapping::of_box(self.desc.is_periodic()), "private")
            .import(levels_wgsl(name))
    }

    /// What a search is expected to cost, by `subjects` or else by its own colliders.
    pub(super) fn load(&self, subjects: Option<u32>) -> SearchLoad {
        let count = self.count.max();
        let load = match self.desc.brute_force {
            true => SearchLoad::of_all(subjects.unwrap_or(count), count),
            false => self.crowding.load(count, 45, subjects),
        };
        // Levels share buckets, so a collider can be a candidate more than once.
        SearchLoad { candidates: load.candidates.saturating_mul(2), ..load }
    }
}

fn bounds_wgsl() -> Shader {
    Collider::wgsl().declare::<ColliderLevels>().source(library!("spatial/collision/bound.wgsl"))
}

fn levels_wgsl(name: &str) -> Shader {
    bounds_wgsl().source(library!("spatial/collision/levels.wgsl").instance(name))
}
