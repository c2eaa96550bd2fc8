// An exclusive prefix sum in one pass, by decoupled look-back. A workgroup that has waited long
// enough for an earlier tile sums that tile itself, so none depends on another's progress.
// One invocation is a run of consecutive items, and any number of workgroups gives the same result.
//
// What is read and written is up to four hooks. Any workgroup may load any tile at any time, so
// the last two must not write what the first two read.
//   scan_count() -> u32                  how many items there are
//   scan_load(vector) -> vec4u           items 4·vector to 4·vector + 3
//   scan_store(vector, values, sums)     those items, and the sum before each
//   scan_finish(total)                   called once

const TILE = WORKGROUP_SIZE * ITEMS_PER_INVOCATION;
// The earlier tiles that a workgroup looks at together.
const LOOK_BACK = WORKGROUP_SIZE / 8u;
const SCAN_VECTORS = ITEMS_PER_INVOCATION / 4u;
const SCAN_PARITY = 1u << 31u;

// What a tile has published: nothing, its own sum, or the sum up to its end.
const TILE_UNKNOWN = 0u;
const TILE_SUM = 1u;
const TILE_PREFIX = 2u;

struct ScanProgress {
    // The next tile to take, and which of each tile's two states this scan uses.
    ticket: atomic<u32>,
    // Scans take turns with the two, and each clears the other. Atomics do not order other
    // writes, so a state is two words that each hold its kind and half of its value.
    states: array<atomic<u32>>,
}

struct TileState {
    kind: u32,
    value: u32,
}

// How far a look-back has come: the tiles before `end` are left, and the last may be unknown.
struct LookBack {
    sum: u32,
    end: u32,
    is_stuck: u32,
}

var<storage, read_write> scan_progress: ScanProgress;
var<private> scan_items: u32;
var<private> scan_parity: u32;
var<workgroup> shared_word: u32;
var<workgroup> shared_states: array<TileState, LOOK_BACK>;
var<workgroup> shared_look_back: LookBack;

fn load_within_count(vector: u32) -> vec4u {
    if 4u * vector >= scan_items {
        return vec4(0u);
    }
    return select(vec4(0u), scan_load(vector), 4u * vector + vec4(0u, 1u, 2u, 3u) < vec4(scan_items));
}

fn sum_of(values: vec4u) -> u32 {
    return scan_plus(scan_plus(values.x, values.y), scan_plus(values.z, values.w));
}

// Returns the sum after the four values.
fn store_within_count(vector: u32, values: vec4u, before: u32) -> u32 {
    let y = scan_plus(before, values.x);
    let z = scan_plus(y, values.y);
    let w = scan_plus(z, values.z);
    if 4u * vector < scan_items {
        scan_store(vector, values, vec4(before, y, z, w));
    }
    return scan_plus(w, values.w);
}

// A prefix wins over a sum, whichever is published first.
fn publish_tile(tile: u32, kind: u32, value: u32) {
    let first = 4u * tile + 2u * scan_parity;
    atomicMax(&scan_progress.states[first], (kind << 16u) | (value & 0xffffu));
    atomicMax(&scan_progress.states[first + 1u], (kind << 16u) | (value >> 16u));
}

fn wait_for_tile(tile: u32) -> TileState {
    let first = 4u * tile + 2u * scan_parity;
    var state = TileState();
    for (var spin = 0u; spin < select(0u, SCAN_SPINS, state.kind == TILE_UNKNOWN); spin++) {
        let low = atomicLoad(&scan_progress.states[first]);
        let high = atomicLoad(&scan_progress.states[first + 1u]);
        state = TileState(select(TILE_UNKNOWN, low >> 16u, low >> 16u == high >> 16u), (high << 16u) | (low & 0xffffu));
    }
    return state;
}

fn add_published(so_far: LookBack) -> LookBack {
    var look = so_far;
    for (var i = 0u; i < select(0u, LOOK_BACK, (look.end > 0u) & (look.is_stuck == 0u)); i++) {
        let state = shared_states[i];
        if state.kind == TILE_UNKNOWN {
            look.is_stuck = 1u;
        } else {
            look = LookBack(scan_plus(look.sum, state.value), select(look.end - 1u, 0u, state.kind == TILE_PREFIX), 0u);
        }
    }
    return look;
}

// Call in uniform control flow.
fn sum_before_tile(tile: u32, lane: u32) -> u32 {
    var sum = 0u;
    var end = tile;
    for (var round = 0u; round < select(0u, tile, end > 0u); round++) {
        if lane < min(end, LOOK_BACK) {
            shared_states[lane] = wait_for_tile(end - 1u - lane);
        }
        workgroupBarrier();
        if lane == 0u {
            shared_look_back = add_published(LookBack(sum, end, 0u));
        }
        let look = workgroupUniformLoad(&shared_look_back);
        sum = look.sum;
        end = look.end - look.is_stuck;
        if look.is_stuck != 0u {
            var own = 0u;
            for (var i = 0u; i < SCAN_VECTORS; i++) {
                own = scan_plus(own, sum_of(load_within_count(end * (TILE / 4u) + i * WORKGROUP_SIZE + lane)));
            }
            let total = workgroup_prefix(lane, own).total;
            if lane == 0u {
                publish_tile(end, TILE_SUM, total);
            }
            sum = scan_plus(sum, total);
        }
    }
    return sum;
}

fn scan_tile(tile: u32, lane: u32) {
    let invocation = tile * WORKGROUP_SIZE + lane;
    let first = SCAN_VECTORS * invocation;
    var values: array<vec4u, SCAN_VECTORS>;
    var own = 0u;
    for (var i = 0u; i < SCAN_VECTORS; i++) {
        values[i] = load_within_count(first + i);
        own = scan_plus(own, sum_of(values[i]));
    }
    let within = workgroup_prefix(lane, own);
    if lane == 0u {
        publish_tile(tile, TILE_SUM, within.total);
    }
    let before = sum_before_tile(tile, lane);
    if lane == 0u {
        publish_tile(tile, TILE_PREFIX, scan_plus(before, within.total));
    }

    var sum = scan_plus(before, within.before);
    for (var i = 0u; i < SCAN_VECTORS; i++) {
        sum = store_within_count(first + i, values[i], sum);
    }
    if invocation == (max(scan_items, 1u) - 1u) / ITEMS_PER_INVOCATION {
        scan_finish(sum);
    }
}

// Tiles are taken in the order that workgroups start, so the earlier ones are already at work.
fn take_ticket(tiles: u32) -> u32 {
    let ticket = atomicAdd(&scan_progress.ticket, 1u);
    if (ticket & ~SCAN_PARITY) == tiles - 1u {
        atomicStore(&scan_progress.ticket, ~ticket & SCAN_PARITY);
    }
    return ticket;
}

// Every loop here counts by one, so that it is seen to end and needs no guard.
fn turns_of(first: u32, end: u32, stride: u32) -> u32 {
    return divide_up(end - min(first, end), stride);
}

fn clear_for_next_scan(first: u32, stride: u32) {
    let tiles = arrayLength(&scan_progress.states) / 4u;
    for (var i = 0u; i < turns_of(first, tiles, stride); i++) {
        let tile = first + i * stride;
        atomicStore(&scan_progress.states[4u * tile + 2u - 2u * scan_parity], 0u);
        atomicStore(&scan_progress.states[4u * tile + 3u - 2u * scan_parity], 0u);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        shared_word = scan_count();
    }
    let items = workgroupUniformLoad(&shared_word);
    let tiles = max(divide_up(items, TILE), 1u);
    scan_items = items;
    let turns = turns_of(workgroup_index(group), tiles, groups.x * groups.y);
    for (var i = 0u; i < turns; i++) {
        let turn = workgroup_index(group) + i * groups.x * groups.y;
        if lane == 0u {
            shared_word = take_ticket(tiles);
        }
        let ticket = workgroupUniformLoad(&shared_word);
        scan_parity = ticket >> 31u;
        clear_for_next_scan(turn * WORKGROUP_SIZE + lane, tiles * WORKGROUP_SIZE);
        scan_tile(ticket & ~SCAN_PARITY, lane);
    }
}
