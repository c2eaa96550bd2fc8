// A wolf claims the nearest sheep in reach.

struct Sum {
    nearest: Handle,
    distance_squared: f32,
}

fn begin(me: Wolf) -> Sum {
    return Sum(Handle(), flock_radius_squared());
}

fn pair(sum: ptr<function, Sum>, me: Wolf, other: Sheep, link: Link) {
    if link.distance_squared < sum.distance_squared {
        *sum = Sum(flock_handle(link.other_slot), link.distance_squared);
    }
}

fn finish(me: ptr<function, Wolf>, sum: Sum) {
    me.prey = sum.nearest;
    sheep_claim_eaten_by(me.prey);
}
