// The wolf whose claim won eats. Every wolf then roams, and breeds or starves.

fn update(me: ptr<function, Wolf>) {
    if same_handle(sheep_get(me.prey).eaten_by, my_handle()) {
        sheep_despawn(me.prey);
        me.energy += 3.0;
    }
    me.position = wander(me.position, 2.0);
    me.energy -= 1.0;
    if me.energy <= 0.0 {
        despawn();
    } else if me.energy > 40.0 {
        me.energy /= 2.0;
        spawn(*me);
    }
}
