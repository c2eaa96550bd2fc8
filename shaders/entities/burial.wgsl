// Ends a pool's step: the newborn join, and the last of the living move into the holes that the
// dying leave. Only those move, so the cost follows the deaths. The middle part is scan hooks.

var<storage, read_write> live: Launch;
var<storage, read_write> searched: Launch;
var<storage, read_write> moved: Launch;
// A hole, and the record that fills it.
var<storage, read_write> moves: array<u32>;

// How many records there are, and how many of them are dying.
var<workgroup> shared_census: vec2u;

// Call from one invocation in all.
fn take_census() -> vec2u {
    let records = shelf_state.count + shelf_state.added;
    let dying = atomicExchange(&shelf_state.dying, 0u);
    shelf_state.count = records - dying;
    shelf_state.added = 0u;
    shelf_state.buried = dying;
    live = launch_for(records - dying);
    return vec2(records, dying);
}

fn is_dying(index: u32, records: u32) -> u32 {
    return u32(shelf_has_flag(shelf_records[min(index, records - 1u)], ENTITY_DYING) & (index < records));
}

// The first hole gets the last of the living, and so on inwards.
fn plan_move(index: u32, dying: u32, dying_before: u32, census: vec2u) {
    let living = census.x - census.y;
    let is_hole = index < living && dying != 0u;
    let is_mover = index >= living && index < census.x && dying == 0u;
    let living_after = (census.x - 1u - index) - (census.y - dying_before);
    if is_hole || is_mover {
        moves[select(2u * living_after + 1u, 2u * dying_before, is_hole)] = index;
    }
    if index == living {
        shelf_state.holes = dying_before;
    }
}

fn fill_hole(hole: u32) {
    if hole < min(shelf_state.holes, shelf_state.buried) {
        shelf_records[moves[2u * hole]] = shelf_records[moves[2u * hole + 1u]];
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_living(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        let census = take_census();
        searched = launch_for(select(0u, census.x, census.y > 0u));
        moved = launch_for(min(census.y, census.x - census.y));
    }
}

var<uniform> count: u32;

fn scan_count() -> u32 {
    return count;
}

fn scan_load(vector: u32) -> vec4u {
    let first = 4u * vector;
    return vec4(is_dying(first, count), is_dying(first + 1u, count), is_dying(first + 2u, count), is_dying(first + 3u, count));
}

fn scan_store(vector: u32, dying: vec4u, before: vec4u) {
    let census = vec2(count, shelf_state.buried);
    plan_move(4u * vector, dying.x, before.x, census);
    plan_move(4u * vector + 1u, dying.y, before.y, census);
    plan_move(4u * vector + 2u, dying.z, before.z, census);
    plan_move(4u * vector + 3u, dying.w, before.w, census);
}

fn scan_finish(total: u32) {}

// One invocation is one hole.
@compute @workgroup_size(WORKGROUP_SIZE)
fn fill_holes(@builtin(global_invocation_id) id: vec3u) {
    fill_hole(invocation_index(id));
}

// All three passes in one workgroup, with a lane for each record.
@compute @workgroup_size(WORKGROUP_SIZE)
fn bury_few(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        shared_census = take_census();
    }
    let census = workgroupUniformLoad(&shared_census);
    if census.y == 0u {
        return;
    }
    let dying = is_dying(lane, census.x);
    plan_move(lane, dying, workgroup_prefix(lane, dying).before, census);
    storageBarrier();
    fill_hole(lane);
}
