// The ring in which all of a world's events wait for the host, each as many words as it needs.

struct EventRing {
    // Where the oldest word is.
    tail: u32,
    // The words asked for. If that is more than there are, `overflow` is how many hold events.
    used: atomic<u32>,
    overflow: u32,
    lost: atomic<u32>,
    words: array<u32>,
}

var<storage, read_write> event_ring: EventRing;

const NO_ROOM_FOR_EVENT = ~0u;

// Returns how far after the tail the words go.
fn event_ring_reserve(words: u32) -> u32 {
    let capacity = arrayLength(&event_ring.words);
    // Adding nothing to a full ring keeps the count from wrapping round.
    if atomicLoad(&event_ring.used) <= capacity {
        let offset = atomicAdd(&event_ring.used, words);
        if offset + words <= capacity {
            return offset;
        }
        if offset <= capacity {
            event_ring.overflow = offset;
        }
    }
    atomicAdd(&event_ring.lost, 1u);
    return NO_ROOM_FOR_EVENT;
}

fn event_ring_index(offset: u32) -> u32 {
    let index = event_ring.tail + offset;
    return min(index, index - arrayLength(&event_ring.words));
}
