// Posts an event to the queue `THIS`. The host puts a step's events in order by `run` and `sender`,
// and fills in the words in capitals.

fn THIS_post(run: u32, sender: u32, source: Handle, event: THIS_Entity) {
    let first = event_ring_reserve(EVENT_WORDS);
    if first != NO_ROOM_FOR_EVENT {
        let record = THIS_pack(event, vec3(source.id, source.key, 0u));
        event_ring.words[event_ring_index(first)] = run | QUEUE_NUMBER;
        event_ring.words[event_ring_index(first + 1u)] = sender;
        STORE_RECORD
    }
}
