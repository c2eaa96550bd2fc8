// Builds the table of `lookup_table.wgsl`. One invocation is one record.

var<uniform> count: u32;
var<uniform> start: u32;

// There are at most four entries a record, and four more.
fn clear_entries(index: u32) {
    if 4u * index + 4u < lookup_table_size(count) {
        scratch_clear_vector(start + 4u * index + 4u);
    }
    if index == 0u {
        scratch_clear_vector(start);
    }
}

// A record that finds its place taken swaps itself in and moves the other on, which leaves every
// record reachable whatever the order of threads.
fn insert_record(index: u32) {
    if index >= count {
        return;
    }
    let size = lookup_table_size(count);
    var entry = index + 1u;
    for (var probe = listed_tag(listed_records[index]).y % size; entry != 0u; probe = lookup_table_next(probe, size)) {
        entry = atomicExchange(&scratch[start + probe], entry);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn clear(@builtin(global_invocation_id) id: vec3u) {
    clear_entries(invocation_index(id));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn insert(@builtin(global_invocation_id) id: vec3u) {
    insert_record(invocation_index(id));
}

// Both passes in one workgroup.
@compute @workgroup_size(WORKGROUP_SIZE)
fn list_few(@builtin(local_invocation_index) lane: u32) {
    clear_entries(lane);
    storageBarrier();
    insert_record(lane);
}
