// Ends a pool's step: the newborn join, and the last of the living move into the holes that the
// dying leave. Only those move, so the cost follows the deaths. The middle part is scan hooks.

var<storage, read_write> live: Launch;
var<storage, read_write> searched: Launch;
var<storage, read_write> moved: Launch;
// A hole, and the record that fills it.
var<storage, read_write> moves: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_living(@builtin(local_invocation_index) lane: u32) {
    if lane != 0u {
        return;
    }
    let records = shelf_state.count + shelf_state.added;
    let dying = atomicExchange(&shelf_state.dying, 0u);
    shelf_state.count = records - dying;
    shelf_state.added = 0u;
    shelf_state.buried = dying;
    live = launch_for(records - dying);
    searched = launch_for(select(0u, records, dying > 0u));
    moved = launch_for(min(dying, records - dying));
}

fn is_dying(index: u32) -> u32 {
    return u32(shelf_has_flag(shelf_records[min(index, count - 1u)], ENTITY_DYING));
}

fn scan_load(vector: u32) -> vec4u {
    let first = 4u * vector;
    return vec4(is_dying(first), is_dying(first + 1u), is_dying(first + 2u), is_dying(first + 3u));
}

// The first hole gets the last of the living, and so on inwards.
fn plan_move(index: u32, dying: u32, dying_before: u32, living: u32, buried: u32) {
    let is_hole = index < living && dying != 0u;
    let is_mover = index >= living && index < count && dying == 0u;
    let living_after = (count - 1u - index) - (buried - dying_before);
    if is_hole || is_mover {
        moves[select(2u * living_after + 1u, 2u * dying_before, is_hole)] = index;
    }
}

fn scan_store(vector: u32, dying: vec4u, before: vec4u) {
    let living = shelf_state.count;
    let buried = shelf_state.buried;
    plan_move(4u * vector, dying.x, before.x, living, buried);
    plan_move(4u * vector + 1u, dying.y, before.y, living, buried);
    plan_move(4u * vector + 2u, dying.z, before.z, living, buried);
    plan_move(4u * vector + 3u, dying.w, before.w, living, buried);
    if vector == living / 4u {
        shelf_state.holes = before[living % 4u];
    }
}

fn scan_finish(total: u32) {}

// One invocation is one hole.
@compute @workgroup_size(WORKGROUP_SIZE)
fn fill_holes(@builtin(global_invocation_id) id: vec3u) {
    let hole = invocation_index(id);
    if hole < min(shelf_state.holes, shelf_state.buried) {
        shelf_records[moves[2u * hole]] = shelf_records[moves[2u * hole + 1u]];
    }
}
