// Reads a target's contacts with the player. One that has any is reported, and dies.

fn update(me: ptr<function, Target>) {
    if touches_count() > 0u {
        hits_emit(me.position);
        despawn();
    }
}
