// Divides subjects into units: runs that share a block of `UNIT_MERGE`³ cells and fit a workgroup.
// Reads the subjects; writes keys to sort them by block, and a flag where each unit starts.
// One invocation is one subject.

var<uniform> key_mask: u32;
var<storage, read_write> block_keys: array<u32>;
var<storage, read_write> unit_heads: array<u32>;
var<storage, read> unit_order: array<u32>;

fn block_of_subject(slot: u32) -> vec3u {
    let me = subject_at(slot);
    let cell = vec3u(GRID_locate(subject_position(me)).cell - GRID_grid.shape.first_cell);
    return select(vec3(~0u), cell / UNIT_MERGE, subject_has_place(me));
}

// Blocks that share a key only make each other's runs shorter.
@compute @workgroup_size(WORKGROUP_SIZE)
fn key_blocks(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot < subject_count {
        let mixed = dot(block_of_subject(slot), vec3(0x9e3779b1u, 0xc13fa9a9u, 0x91e10da5u));
        block_keys[slot] = (mixed ^ (mixed >> 16u)) & key_mask;
    }
}

fn block_in_order(place: u32) -> vec3u {
    return block_of_subject(select(place, unit_order[select(0u, place, UNIT_MERGE > 1u)], UNIT_MERGE > 1u));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn flag_heads(@builtin(global_invocation_id) id: vec3u) {
    let place = invocation_index(id);
    if place < subject_count {
        unit_heads[place] = u32(place % UNIT_SIZE == 0u || any(block_in_order(place) != block_in_order(place - 1u)));
    }
}
