// An exclusive prefix sum as reduce-then-scan, so that no workgroup waits on another.
// One invocation is 16 consecutive items, and one workgroup is a tile.
//
// What is read and written is up to three hooks:
//   scan_load(vector) -> vec4u           items 4·vector to 4·vector + 3
//   scan_store(vector, values, sums)     those items, and the sum before each
//   scan_finish(total)                   called once

const TILE = WORKGROUP_SIZE * ITEMS_PER_INVOCATION;

var<uniform> count: u32;
// Whether `scan_tile_sums` has run. With few tiles, each workgroup adds up those before it.
var<uniform> tiles_scanned: u32;
var<storage, read_write> tile_sums: array<u32>;

fn load_within_count(vector: u32) -> vec4u {
    if 4u * vector >= count {
        return vec4(0u);
    }
    return select(vec4(0u), scan_load(vector), 4u * vector + vec4(0u, 1u, 2u, 3u) < vec4(count));
}

fn sum_of(values: vec4u) -> u32 {
    return scan_plus(scan_plus(values.x, values.y), scan_plus(values.z, values.w));
}

// Returns the sum after the four values.
fn store_within_count(vector: u32, values: vec4u, before: u32) -> u32 {
    let y = scan_plus(before, values.x);
    let z = scan_plus(y, values.y);
    let w = scan_plus(z, values.z);
    if 4u * vector < count {
        scan_store(vector, values, vec4(before, y, z, w));
    }
    return scan_plus(w, values.w);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = workgroup_index(group);
    // Order does not matter here, so neighbouring lanes read neighbouring vectors.
    let first = tile * (TILE / 4u) + lane;
    let sum = sum_of(vec4(
        sum_of(load_within_count(first)),
        sum_of(load_within_count(first + WORKGROUP_SIZE)),
        sum_of(load_within_count(first + 2u * WORKGROUP_SIZE)),
        sum_of(load_within_count(first + 3u * WORKGROUP_SIZE)),
    ));
    let total = workgroup_prefix(lane, sum).total;
    if lane == 0u && tile * TILE < count {
        tile_sums[tile] = total;
    }
}

// One workgroup in all.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scan_tile_sums(@builtin(local_invocation_index) lane: u32) {
    let tiles = divide_up(count, TILE);
    let share = divide_up(tiles, WORKGROUP_SIZE);
    let end = min((lane + 1u) * share, tiles);
    var sum = 0u;
    for (var tile = lane * share; tile < end; tile++) {
        sum = scan_plus(sum, tile_sums[tile]);
    }
    sum = workgroup_prefix(lane, sum).before;
    for (var tile = lane * share; tile < end; tile++) {
        let held = tile_sums[tile];
        tile_sums[tile] = sum;
        sum = scan_plus(sum, held);
    }
}

fn sum_before_tile(tile: u32, lane: u32) -> u32 {
    if tiles_scanned != 0u {
        return select(0u, tile_sums[tile], tile > 0u);
    }
    var sum = 0u;
    if lane < tile {
        sum = tile_sums[lane];
    }
    return workgroup_prefix(lane, sum).total;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scan_tiles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = workgroup_index(group);
    if tile > 0u && tile * TILE >= count {
        return;
    }
    let before_tile = sum_before_tile(tile, lane);

    let invocation = tile * WORKGROUP_SIZE + lane;
    let first = 4u * invocation;
    let a = load_within_count(first);
    let b = load_within_count(first + 1u);
    let c = load_within_count(first + 2u);
    let d = load_within_count(first + 3u);
    let own = sum_of(vec4(sum_of(a), sum_of(b), sum_of(c), sum_of(d)));

    var sum = scan_plus(before_tile, workgroup_prefix(lane, own).before);
    sum = store_within_count(first, a, sum);
    sum = store_within_count(first + 1u, b, sum);
    sum = store_within_count(first + 2u, c, sum);
    sum = store_within_count(first + 3u, d, sum);
    if invocation == (max(count, 1u) - 1u) / ITEMS_PER_INVOCATION {
        scan_finish(sum);
    }
}
