// A sheep wanders, and may have a lamb if no other sheep shares its grass.

alias Sum = u32;

fn begin(me: Sheep) -> Sum {
    return 0u;
}

fn pair(neighbors: ptr<function, Sum>, me: Sheep, other: Sheep, link: Link) {
    *neighbors += 1u;
}

fn finish(me: ptr<function, Sheep>, neighbors: Sum) {
    me.position = wander(me.position, 1.0);
    if neighbors == 0u && random(2u) < 0.08 {
        spawn(*me);
    }
}
