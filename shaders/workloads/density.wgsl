// An interaction that writes the density at each point, as a fluid would.

var<storage, read_write> density: array<f32>;

alias Sum = f32;

fn begin(slot: u32, me: Point3) -> Sum {
    return 1.0;
}

fn pair(sum: ptr<function, Sum>, me: Point3, other: Point3, link: Link) {
    let closeness = 1.0 - link.distance_squared;
    *sum += closeness * closeness * closeness;
}

fn finish(slot: u32, me: Point3, sum: Sum) {
    density[me.index] = sum;
}
