// Moves an outbox's messages onto a shelf, in order of sender and then of posting.

var<uniform> region: OutboxRegion;
var<uniform> senders: u32;
// The most records that the shelf may have.
var<uniform> limit: u32;
var<storage, read_write> scratch: array<u32>;
var<storage, read_write> ranked: Launch;
var<storage, read_write> delivered: Launch;
// The first index, how many are admitted, the first birth's number, and how many messages there are.
var<storage, read_write> delivery: vec4u;

// Which messages an overfull outbox kept was up to the threads, so none of them is delivered.
@compute @workgroup_size(WORKGROUP_SIZE)
fn admit(@builtin(local_invocation_index) lane: u32) {
    if lane != 0u {
        return;
    }
    let posted = scratch[region.start] | scratch[region.start + 1u];
    scratch[region.start] = 0u;
    scratch[region.start + 1u] = 0u;
    let messages = select(0u, posted, posted <= region.capacity);
    let room = shelf_admit(posted, messages, limit);
    delivery = vec4(room, shelf_state.births, messages);
    shelf_state.births += room.y;
    ranked = launch_for(select(0u, senders, messages > 0u));
    delivered = launch_for(messages);
}

// One invocation is one message.
@compute @workgroup_size(WORKGROUP_SIZE)
fn deliver(@builtin(global_invocation_id) id: vec3u) {
    let message = invocation_index(id);
    if message >= delivery.w {
        return;
    }
    let first = region.messages + message * (2u + 4u * RECORD_VECTORS);
    let rank = scratch[region.start + 4u + scratch[first]] + scratch[first + 1u];
    if rank >= delivery.y {
        return;
    }
    var record: shelf_Packed;
    for (var vector = 0u; vector < RECORD_VECTORS; vector++) {
        let word = first + 2u + 4u * vector;
        record[vector] = vec4(scratch[word], scratch[word + 1u], scratch[word + 2u], scratch[word + 3u]);
    }
    if ARE_BIRTHS {
        record = shelf_tagged(record, vec2(FIRST_BORN_ID + (delivery.z + rank) % FIRST_BORN_ID, shelf_tag(record).y));
    }
    shelf_records[delivery.x + rank] = record;
}
