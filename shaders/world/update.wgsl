// Calls a user's `update`. One invocation is one entity. The host adds `take_me_up`.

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
    my_record = take_me_up(my_index);
    var me = shelf_unpack(my_record);
    if i_am_enabled() {
        update(&me); // fn update(me: ptr<function, OWN_TYPE>)
    }
    put_me_back(me);
    round_end();
}
