// Events for the queue `THIS`, each tagged with its sender's handle.

fn THIS_emit(event: THIS_Entity) {
    let region = kernel_context.regions[REGION];
    let turn = outbox_take_turn(region, my_index);
    THIS_post(region, my_index, turn, THIS_pack(event, vec2(my_handle().id, my_handle().key)));
}
