// Moves one particle by its pressure, its viscosity and gravity. Reads its neighbours, and writes itself.

// The positions lead the velocities by this much of a substep, which damps sound and not the flow.
const DAMPING = 0.35;

// In units of the speed of sound squared, over the spacing.
alias Sum = vec3f;

fn begin(me: Droplet) -> Sum {
    return Sum();
}

fn pair(sum: ptr<function, Sum>, me: Droplet, other: Droplet, link: Link) {
    let delta = (other.position - me.position) * (1.0 / params.spacing);
    let squared = dot(delta, delta);
    let closeness = inverseSqrt(max(squared, 1e-12));
    let parting = dot(other.velocity - me.velocity, delta) / (squared + 0.01);
    let pressure = me.compression + other.compression - params.drag * parting;
    *sum -= pressure * spline_slope(squared * closeness) * closeness * delta;
}

// After a substep with this push, within the tank.
fn moved(me: Droplet, push: vec3f) -> Droplet {
    let stir = params.stir;
    let is_stirred = length(cross(me.position - stir.origin, stir.direction)) < stir.radius;
    let stirring = select(vec3(0.0), 20.0 * (stir.velocity - me.velocity), is_stirred);
    let change = (push * (params.sound * params.sound / params.spacing) + stirring - vec3(0.0, 9.81, 0.0)) * params.dt;
    let velocity = clamp(me.velocity + change, vec3(-0.5 * params.sound), vec3(0.5 * params.sound));
    let wanted = me.position + (velocity + DAMPING * change) * params.dt;

    var it = me;
    it.position = clamp(wanted, vec3(0.5 * params.spacing), params.tank - 0.5 * params.spacing);
    // A wall slows it by as much as it holds it back, but never sends it away.
    it.velocity = clamp(velocity + (it.position - wanted) / params.dt, min(velocity, vec3(0.0)), max(velocity, vec3(0.0)));
    return it;
}

fn moved_among_scenery(me: Droplet, push: vec3f) -> Droplet {
    var it = moved(me, push);
    let radius = 0.5 * params.spacing;
    let near = scenery_nearest(me.position, max(WALL_REACH * params.spacing, radius + distance(me.position, it.position)));
    if !near.found {
        return it;
    }
    it = moved(me, push + me.compression * wall_slope(vec3(near.distance / params.spacing)).x * near.normal);
    var end = scenery_slide(me.position, it.position, radius).position;
    end = select(me.position, end, all(from_walls(end) >= vec3(0.0)));
    // Scenery turns it, and never speeds it up.
    let turned = it.velocity + (end - it.position) / ((1.0 + DAMPING) * params.dt);
    it.velocity = turned * min(length(it.velocity) / max(length(turned), 1e-10), 1.0);
    it.position = end;
    return it;
}

fn finish(me: ptr<function, Droplet>, sum: Sum) {
    let distances = from_walls(me.position);
    let sides = 1.0 - wall_density(distances);
    let inwards = select(vec3(-1.0), vec3(1.0), me.position < params.tank / 2.0);
    let push = KERNEL_SCALE * sum + me.compression * inwards * wall_slope(distances) * sides.yzx * sides.zxy;
    if HAS_SCENERY {
        *me = moved_among_scenery(*me, push);
    } else {
        *me = moved(*me, push);
    }
    me.midway = me.position + me.velocity * params.lead;
}
