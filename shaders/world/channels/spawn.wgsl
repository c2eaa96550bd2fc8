// Births into `POOL`. A child's key follows from its parent's, so no other entity can change it.

fn FUNCTION(entity: POOL_Entity) {
    let region = kernel_context.regions[REGION];
    let turn = outbox_take_turn(region, my_index);
    let key = threefry(kernel_context.random_key ^ vec2(CHANNEL + 1u, 0u), vec2(my_handle().key, turn)).x;
    POOL_post(region, my_index, turn, POOL_pack(entity, vec2(0u, max(key, 1u))));
}
