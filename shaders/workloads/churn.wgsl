// Moves an entity, and with the chance `params` replaces it with a child.

fn update(me: ptr<function, Mote>) {
    me.position += me.velocity / 60.0;
    if random(0u) < params {
        spawn(*me);
        despawn();
    }
}
