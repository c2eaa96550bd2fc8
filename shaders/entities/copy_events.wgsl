// Copies the oldest words of the event ring for the host. One invocation is one word.

// The ring's header as it is to be afterwards, then the words held, the words copied and the
// events lost, and then the words.
var<storage, read_write> event_copy: array<u32>;
var<uniform> window: u32;

@compute @workgroup_size(WORKGROUP_SIZE)
fn copy_events(@builtin(global_invocation_id) id: vec3u) {
    let used = atomicLoad(&event_ring.used);
    let held = select(used, event_ring.overflow, used > arrayLength(&event_ring.words));
    let copied = min(held, window);
    let word = invocation_index(id);
    if word < copied {
        event_copy[COPY_HEADER_WORDS + word] = event_ring.words[event_ring_index(word)];
    }
    if word == 0u {
        event_copy[0] = event_ring_index(copied);
        event_copy[1] = held - copied;
        event_copy[4] = held;
        event_copy[5] = copied;
        event_copy[6] = atomicLoad(&event_ring.lost);
    }
}
