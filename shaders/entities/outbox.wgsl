// Posting records from any kernel, to be delivered in a repeatable order. Writes `scratch`.
//
// A region has a header, then a count for each sender, then the messages in whatever order they
// came. Each message starts with its sender and its place among that sender's, so a scan of the
// counts gives it its rank.

var<storage, read_write> scratch: array<atomic<u32>>;

const OUTBOX_HEADER = 4u;

// Every sender calls this before it posts.
fn outbox_open(region: OutboxRegion, sender: u32) {
    atomicStore(&scratch[region.start + OUTBOX_HEADER + sender], 0u);
}

// How many messages the sender has posted before this one.
fn outbox_take_turn(region: OutboxRegion, sender: u32) -> u32 {
    return atomicAdd(&scratch[region.start + OUTBOX_HEADER + sender], 1u);
}

// Returns where the record's words go, or 0 if there is no room. Either way the message is counted.
fn outbox_post(region: OutboxRegion, sender: u32, turn: u32, vectors: u32) -> u32 {
    let message = atomicAdd(&scratch[region.start], 1u);
    if message == ~0u {
        // The count has wrapped round.
        atomicStore(&scratch[region.start + 1u], ~0u);
    }
    if message >= region.capacity {
        return 0u;
    }
    let first = region.messages + message * (2u + 4u * vectors);
    atomicStore(&scratch[first], sender);
    atomicStore(&scratch[first + 1u], turn);
    return first + 2u;
}

fn outbox_write(first: u32, vector: vec4u) {
    atomicStore(&scratch[first], vector.x);
    atomicStore(&scratch[first + 1u], vector.y);
    atomicStore(&scratch[first + 2u], vector.z);
    atomicStore(&scratch[first + 3u], vector.w);
}
