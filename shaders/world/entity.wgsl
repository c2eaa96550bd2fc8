// What every kernel of a world can call, and how its entity is taken up and put back.
// The host adds `open_outboxes`.

var<uniform> kernel_context: KernelContext;
var<private> my_index: u32;
var<private> my_record: shelf_Packed;

fn my_handle() -> Handle { return shelf_handle_of(my_record); }
fn step_number() -> u32 { return kernel_context.step_number; }
fn despawn() { round_marks |= ENTITY_DYING; }
fn disable() { round_marks |= ENTITY_DISABLED; }

fn random_bits(stream: u32) -> u32 {
    return threefry(kernel_context.random_key, vec2(my_handle().key, stream)).x;
}

fn random(stream: u32) -> f32 {
    return unit_float(random_bits(stream));
}

fn i_am_enabled() -> bool {
    return !shelf_has_flag(my_record, ENTITY_DISABLED);
}

fn put_me_back(me: shelf_Entity) {
    shelf_store(my_index, my_record, shelf_pack(me, shelf_tag(my_record) | vec2(round_marks, 0u)));
}
