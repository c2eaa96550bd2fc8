// Finds the two entities of each link, in the pools `a` and `b`. One invocation is one link.

var<uniform> count: u32;
var<uniform> a_count: u32;
var<uniform> b_count: u32;
var<uniform> search: EndSearch;
// The index of each link's `a` and `b`.
var<storage, read_write> link_ends: array<vec2u>;
var<storage, read_write> end_count: Launch;
// How many of the host's links have named nobody, and the highest id among them.
var<storage, read_write> dead_links: array<atomic<u32>, 2>;

fn ends_of(index: u32) -> vec2u {
    let link = storage_unpack(storage_records[index]);
    return vec2(a_look_up(0u, a_count, link.a), b_look_up(search.b_table, b_count, link.b));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_ends(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index == 0u {
        end_count = launch_for(count * ENDS_IN_POOL);
    }
    if index < count {
        link_ends[index] = ends_of(index);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn flag_dead_links(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index >= count || all(ends_of(index) != vec2(NOBODY)) {
        return;
    }
    let record = storage_records[index];
    storage_records[index] = storage_tagged(record, storage_tag(record) | vec3(ENTITY_DYING, 0u, 0u));
    let link_id = storage_handle_of(record).id;
    if link_id < FIRST_BORN_ID && (link_id - search.first_new_id) % FIRST_BORN_ID < search.new_ids {
        atomicAdd(&dead_links[0], 1u);
        atomicMax(&dead_links[1], link_id);
    }
}
