// An entity draws a random number, and by it may have a child, tell the host, or die.

fn update(me: ptr<function, u32>) {
    *me = random_bits(0u);
    if *me % 4u == 0u {
        spawn(*me / 4u);
    }
    if *me % 5u == 0u {
        despawn();
        deaths_emit(*me);
    }
}
