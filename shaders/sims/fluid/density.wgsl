// Finds how much one particle is compressed. Reads its neighbours' positions, and writes itself.

// Water that starts in a heap then springs apart no faster than a splash.
const MOST_COMPRESSION = 0.2;

alias Sum = f32;

fn begin(me: Droplet) -> Sum {
    return spline(0.0);
}

fn pair(sum: ptr<function, Sum>, me: Droplet, other: Droplet, link: Link) {
    *sum += spline(distance(me.position, other.position) * (1.0 / params.spacing));
}

fn finish(me: ptr<function, Droplet>, sum: Sum) {
    let sides = 1.0 - wall_density(from_walls(me.position));
    var clear = sides.x * sides.y * sides.z;
    if HAS_SCENERY {
        let hit = scenery_nearest(me.position, WALL_REACH * params.spacing);
        clear *= 1.0 - select(0.0, wall_density(vec3(hit.distance / params.spacing)).x, hit.found);
    }
    me.compression = clamp(KERNEL_SCALE * sum - clear, 0.0, MOST_COMPRESSION);
}
