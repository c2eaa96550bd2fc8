// Calls a user's `update`. One invocation is one entity. The host adds `load_my_record`.

struct RoundState {
    unused: u32,
}

var<uniform> subject_count: u32;

@compute @workgroup_size(WORKGROUP_SIZE)
fn update_entities(@builtin(global_invocation_id) id: vec3u) {
    my_index = round_subject(id);
    if my_index >= min(round_work.end, subject_count) {
        return;
    }
    my_record = load_my_record(my_index);
    var me = storage_unpack(my_record);
    if takes_its_turn() {
        update(&me); // fn update(me: ptr<function, OWN_TYPE>)
    }
    store_my_record(me);
    round_end();
}
