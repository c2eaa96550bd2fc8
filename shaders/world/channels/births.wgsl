// Births into the pool `THIS`. Children are posted in any order, each with its parent's number and
// its place among that parent's, from which compaction ranks them. The host fills in the capitals.

fn THIS_give_birth(entity: THIS_Entity) {
    let outbox = BirthOutbox(channel_word(SLOT), channel_word(SLOT + 1u), channel_word(SLOT + 2u), channel_word(SLOT + 3u));
    let run = channel_word(SLOT + 4u);

    // The parents of a run are numbered after those of the runs before it.
    let ends = select(vec4(0u), scratch_vector(outbox.header + HEADER_RUN_ENDS), vec4(0u, 1u, 2u, 3u) < vec4(run));
    let parent = max(max(ends.x, ends.y), ends.z) + my_index;
    let turn = atomicAdd(&scratch[outbox.counts + parent], 1u);
    if turn == 0u {
        atomicMax(&scratch[outbox.header + HEADER_RUN_ENDS + run], parent + 1u);
    }

    let message = scratch_take_place(outbox.header + HEADER_BIRTHS);
    if message < outbox.capacity {
        // A child's key follows from its parent's, so no other entity can change it.
        let key = my_random_words(POOL_NUMBER + 1u, turn);
        let record = THIS_pack(entity, vec3(parent, max(key.x, 1u), key.y));
        let first = outbox.messages + message * MESSAGE_WORDS;
        atomicStore(&scratch[first], turn);
        STORE_RECORD
    }
}
