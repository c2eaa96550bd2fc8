// Each point moves by the mean push of those within the grid's radius.

struct Sum {
    push: vec3f,
    neighbors: f32,
}

fn begin(me: Circle) -> Sum {
    return Sum();
}

fn pair(sum: ptr<function, Sum>, me: Circle, other: Circle, link: Link) {
    let distance = sqrt(link.distance_squared);
    if distance > 0.0 {
        sum.push += 0.05 * sin(-3.141 * distance) / distance * link.delta;
        sum.neighbors += 1.0;
    }
}

fn finish(me: ptr<function, Circle>, sum: Sum) {
    me.position += sum.push / max(sum.neighbors, 1.0);
}
