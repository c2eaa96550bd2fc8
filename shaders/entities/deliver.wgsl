// Moves an outbox's messages onto a shelf, in order of sender and then of posting.

var<uniform> region: OutboxRegion;
var<uniform> senders: u32;
// The most records that the shelf may have.
var<uniform> limit: u32;
var<storage, read_write> scratch: array<u32>;
var<storage, read_write> ranks: array<u32>;
var<storage, read_write> ranked: Launch;
var<storage, read_write> delivered: Launch;
// A delivery is the first index, how many are admitted, the first birth's number, and how many
// messages there are.
var<storage, read_write> admitted: vec4u;
var<workgroup> shared_delivery: vec4u;

// Returns the delivery. Which messages an overfull outbox kept was up to the threads, so none of
// them is delivered. Call from one invocation in all.
fn admit_messages() -> vec4u {
    let posted = scratch[region.start] | scratch[region.start + 1u];
    scratch[region.start] = 0u;
    scratch[region.start + 1u] = 0u;
    let messages = select(0u, posted, posted <= region.capacity);
    let room = shelf_admit(posted, messages, limit);
    shelf_state.births += room.y;
    return vec4(room, shelf_state.births - room.y, messages);
}

fn deliver_message(message: u32, delivery: vec4u) {
    let first = region.messages + message * (2u + 4u * RECORD_VECTORS);
    let rank = ranks[scratch[first]] + scratch[first + 1u];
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

@compute @workgroup_size(WORKGROUP_SIZE)
fn admit(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        admitted = admit_messages();
        ranked = launch_for(select(0u, senders, admitted.w > 0u));
        delivered = launch_for(admitted.w);
    }
}

// One invocation is one message.
@compute @workgroup_size(WORKGROUP_SIZE)
fn deliver(@builtin(global_invocation_id) id: vec3u) {
    if invocation_index(id) < admitted.w {
        deliver_message(invocation_index(id), admitted);
    }
}

// All three passes in one workgroup, with a lane for each sender.
@compute @workgroup_size(WORKGROUP_SIZE)
fn deliver_few(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        shared_delivery = admit_messages();
    }
    let delivery = workgroupUniformLoad(&shared_delivery);
    if delivery.w == 0u {
        return;
    }
    let posts = region.start + 4u + lane;
    let before = workgroup_prefix(lane, select(0u, scratch[posts], lane < senders)).before;
    if lane < senders {
        ranks[lane] = before;
    }
    storageBarrier();
    for (var message = lane; message < delivery.w; message += WORKGROUP_SIZE) {
        deliver_message(message, delivery);
    }
}
