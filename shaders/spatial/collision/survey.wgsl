// Reads colliders, and writes the levels that suit their sizes.

const OCTAVES = 256u;
const_assert WORKGROUP_SIZE == OCTAVES;
// Counting only one collider in this many keeps the counters from being fought over.
const SAMPLE = 61u;

struct Survey {
    // Floats, as integers that sort the same way. The low corner is negated, so zero starts both.
    low: array<atomic<u32>, 3>,
    high: array<atomic<u32>, 3>,
    largest: array<atomic<u32>, OCTAVES>,
    sampled: array<atomic<u32>, OCTAVES>,
    // 1 if any has a radius above zero.
    solid: array<atomic<u32>, OCTAVES>,
}

struct Octave {
    largest: f32,
    sampled: u32,
    solid: u32,
}

var<uniform> count: u32;
var<uniform> settings: ColliderSettings;
var<storage, read> colliders: array<Collider>;
var<storage, read_write> survey: Survey;
var<storage, read_write> levels: ColliderLevels;
var<storage, read_write> built_count: Launch;
var<storage, read_write> bucket_count: Launch;
// The octaves that have colliders, the largest first.
var<workgroup> occupied: array<Octave, OCTAVES>;
var<workgroup> corners: array<vec2u, 3>;

fn sortable(value: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(value);
    return select(bits | vec3(1u << 31u), ~bits, bits >= vec3(1u << 31u));
}

fn unsortable(bits: vec3u) -> vec3f {
    return bitcast<vec3f>(select(~bits, bits & vec3(~(1u << 31u)), bits >= vec3(1u << 31u)));
}

// One invocation is 16 colliders. Looking before each atomic makes nearly all of them needless.
@compute @workgroup_size(WORKGROUP_SIZE)
fn measure(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = workgroup_index(group) * ITEMS_PER_INVOCATION * WORKGROUP_SIZE;
    var low = vec3(0u);
    var high = vec3(0u);
    for (var index = first + lane; index < min(first + ITEMS_PER_INVOCATION * WORKGROUP_SIZE, count); index += WORKGROUP_SIZE) {
        let collider = colliders[index];
        let bound = bounding_sphere(collider);
        if collider_is_absent(collider) || !collider_is_finite(collider, bound) {
            continue;
        }
        low = max(low, sortable(bound.w - bound.xyz));
        high = max(high, sortable(bound.w + bound.xyz));
        let radius = bitcast<u32>(bound.w);
        if radius > atomicLoad(&survey.largest[radius >> 23u]) {
            atomicMax(&survey.largest[radius >> 23u], radius);
        }
        if collider.radius > 0.0 && atomicLoad(&survey.solid[radius >> 23u]) == 0u {
            atomicStore(&survey.solid[radius >> 23u], 1u);
        }
        if index % SAMPLE == 0u {
            atomicAdd(&survey.sampled[radius >> 23u], 1u);
        }
    }
    for (var axis = 0u; axis < 3u; axis++) {
        if low[axis] > atomicLoad(&survey.low[axis]) {
            atomicMax(&survey.low[axis], low[axis]);
        }
        if high[axis] > atomicLoad(&survey.high[axis]) {
            atomicMax(&survey.high[axis], high[axis]);
        }
    }
}

fn new_level(largest: f32) -> ColliderLevel {
    let reach = clamp(2.0 * largest * (1.0 + 0x1p-9f), settings.least_reach, 0x1p100f);
    let cells = clamp(floor(settings.period / (reach * vec3(0.5, 1.0, 1.0))), vec3(1.0), vec3(0x1p18f));
    // Another kernel may round the same sphere's bound a little differently.
    return ColliderLevel(vec3i(select(vec3(0.0), cells, settings.period > vec3(0.0))), largest * (1.0 + 0x1p-20f), 0.0, reach, 0u);
}

fn take_octave(octave: u32) -> Octave {
    return Octave(
        bitcast<f32>(atomicExchange(&survey.largest[octave], 0u)),
        atomicExchange(&survey.sampled[octave], 0u),
        atomicExchange(&survey.solid[octave], 0u),
    );
}

// Writes the levels of the first `octaves` of `occupied`, and returns how many there are. A level
// takes in smaller spheres while they are nearly as large as its own, or not far smaller and too
// few to crowd its cells.
fn join_octaves(octaves: u32) -> u32 {
    var level: ColliderLevel;
    var level_count = 0u;
    var members = 0u;
    var above = Octave();
    for (var i = 0u; i < octaves; i++) {
        let octave = occupied[i];
        let is_close = level.reach <= max(4.5 * octave.largest, settings.least_reach);
        let is_sparse = level.reach <= 18.0 * octave.largest && octave.sampled <= members;
        if level_count == 0u || (!is_close && !is_sparse && level_count < MOST_LEVELS) {
            level = new_level(octave.largest);
            if level_count > 0u {
                levels.levels[level_count - 1u].above = level.largest;
            }
            level_count++;
            members = 0u;
        }
        members += octave.sampled;
        // Rounding can put a sphere in the octave below its own.
        level.has_solids |= octave.solid | select(0u, above.solid, above.largest < 4.0 * octave.largest);
        levels.levels[level_count - 1u] = level;
        above = octave;
    }
    return level_count;
}

// One workgroup in all, which also clears the survey. One invocation is one octave.
@compute @workgroup_size(WORKGROUP_SIZE)
fn choose_levels(@builtin(local_invocation_index) lane: u32) {
    let octave = take_octave(OCTAVES - 1u - lane);
    let place = workgroup_prefix(lane, u32(octave.largest > 0.0));
    if octave.largest > 0.0 {
        occupied[place.before] = octave;
    }
    if lane < 3u {
        corners[lane] = vec2(atomicExchange(&survey.low[lane], 0u), atomicExchange(&survey.high[lane], 0u));
    }
    workgroupBarrier();
    if lane != 0u {
        return;
    }
    levels.count = join_octaves(place.total);
    levels.low = -unsortable(vec3(corners[0].x, corners[1].x, corners[2].x));
    levels.high = unsortable(vec3(corners[0].y, corners[1].y, corners[2].y));

    // These fractions, of the plastic number, keep the rows of an overlap search apart in any
    // table of at least `LEAST_BUCKETS`.
    let buckets = max(4u << firstLeadingBit(max(count, 2u) - 1u), LEAST_BUCKETS);
    levels.strides = vec2u(vec2(0.75487766625, 0.569840291) * f32(buckets));
    levels.buckets = buckets;
    levels.colliders = count;
    levels.period = settings.period;
    levels.period_rounding = settings.period_rounding;
    built_count = launch_for(count);
    bucket_count = launch_for(buckets);
}
