// One step of one boid. Reads its neighbours as they were before the step, and writes itself.

const PI = 3.14159265;
const DT = 1.0 / 60.0;
// Below this a squared length has no direction that f32 can find.
const TINY = 0x1p-120f;

// Without vectors, whose padding would make the sums kept between rounds larger than the flock.
struct Sum {
    steering: array<f32, 3>,
    seen: f32,
    // What is seen is further ahead than this. Not every compiler would move it out of the loop.
    edge_of_view: f32,
}

fn begin(me: Boid) -> Sum {
    return Sum(array(0.0, 0.0, 0.0), 0.0, params.cos_angle * length(me.velocity));
}

fn pair(sum: ptr<function, Sum>, me: Boid, other: Boid, link: Link) {
    let closeness = inverseSqrt(link.distance_squared);
    let is_ahead = dot(link.delta, me.velocity) * closeness > sum.edge_of_view;
    if is_ahead & (link.distance_squared > TINY) {
        let pull = params.cohesion - params.separation * closeness;
        let steering = params.alignment * (other.velocity - me.velocity) + pull * link.delta;
        sum.steering[0] += steering.x;
        sum.steering[1] += steering.y;
        sum.steering[2] += steering.z;
        sum.seen += 1.0;
    }
}

fn vortex(position: vec3f) -> vec3f {
    let from_axis = length(position.xz);
    let q = from_axis / params.half_box;
    let swirl = select(0.0, 0.05 * (1.0 - cos(0.625 * PI * q)) / from_axis, from_axis > 0.1);
    return vec3(-position.z * swirl, (0.6 - 0.4 * q) * cos(0.8 * PI * q), position.x * swirl);
}

fn walls(position: vec3f) -> vec3f {
    let inwards = select(vec3(1.0), vec3(-1.0), position >= vec3(0.0));
    return inwards * params.wall / max(params.half_box - abs(position), vec3(0.001));
}

fn finish(me: ptr<function, Boid>, sum: Sum) {
    let steering = vec3(sum.steering[0], sum.steering[1], sum.steering[2]) / max(sum.seen, 1.0);
    var acceleration = steering + params.vortex * vortex(me.position) + walls(me.position);
    if any(abs(me.position) > vec3(params.half_box)) {
        acceleration = -200.0 * normalize(me.position);
    }
    let wanted = me.velocity + acceleration * DT;
    let old = select(vec3(1.0, 0.0, 0.0), me.velocity, dot(me.velocity, me.velocity) > TINY);
    let heading = normalize(select(old, wanted, dot(wanted, wanted) > TINY));
    me.velocity = heading * min(max(length(wanted), params.min_speed), params.max_speed);
    me.position += me.velocity * DT;
}
