// Rays and nearest neighbours among the colliders `THIS`, where they are before their motion.
// Meeting a collider twice changes neither answer, so these searches may be of any width.
// Either turns to testing every collider once that is less work than going on.

var<storage, read> THIS_colliders: array<Collider>;

fn THIS_collider(index: u32) -> Collider {
    return THIS_colliders[index];
}

fn THIS_to_center(point: vec3f, index: u32) -> vec3f {
    return WIDEN(THIS_delta(NARROW(point), NARROW(collider_center(THIS_colliders[index]))));
}

fn THIS_search_near(point: vec3f, radius: f32) -> CellSearch {
    return THIS_search_place(THIS_locate(NARROW(point)), radius);
}

fn THIS_cast_at(hit: ptr<function, RayHit>, origin: vec3f, direction: vec3f, along: f32, mask: u32, slots: vec2u) {
    for (var slot = slots.x; slot < slots.y; slot++) {
        let index = THIS_record(slot).index;
        let radius = THIS_colliders[index].radius;
        var to_center = THIS_to_center(origin, index);
        if THIS_PERIODIC {
            to_center = THIS_to_center(origin + along * direction, index) + along * direction;
        }
        let nearest = dot(to_center, direction);
        let aside = to_center - nearest * direction;
        let half_chord_squared = radius * radius - dot(aside, aside);
        let distance = nearest - sqrt(max(half_chord_squared, 0.0));
        let is_nearer = distance < hit.distance || (distance == hit.distance && index < hit.index);
        if half_chord_squared > 0.0 && distance >= 0.0 && is_nearer && (THIS_colliders[index].layers & mask) != 0u {
            *hit = RayHit(true, index, distance, normalize(distance * direction - to_center));
        }
    }
}

// Looks for a hit nearer than `hit.distance`, which it may lower even if it finds none.
fn THIS_march(hit: ptr<function, RayHit>, origin: vec3f, direction: vec3f, mask: u32) {
    // Only the part of the ray inside the colliders' box needs searching.
    let inverse = 1.0 / select(direction, vec3(0x1p-60f), abs(direction) < vec3(0x1p-60f));
    let to_low = (THIS_levels.low - origin) * inverse;
    let to_high = (THIS_levels.high - origin) * inverse;
    let is_periodic = THIS_levels.period > vec3(0.0);
    let enters = select(min(to_low, to_high), vec3(0.0), is_periodic);
    let leaves = select(max(to_low, to_high), THIS_levels.period / 2.0, is_periodic);
    let first = max(max(enters.x, enters.y), max(enters.z, 0.0));
    hit.distance = min(min(leaves.x, leaves.y), min(leaves.z, hit.distance));

    var steps_left = THIS_levels.colliders / 32u;
    for (var number = 0u; number < THIS_levels.count; number++) {
        let level = THIS_levels.levels[number];
        THIS_enter(number);
        for (var along = first; along <= hit.distance; along += level.reach) {
            if steps_left == 0u {
                THIS_cast_at(hit, origin, direction, hit.distance / 2.0, mask, vec2(0u, THIS_placed_count()));
                return;
            }
            steps_left--;
            let middle = along + level.reach / 2.0;
            var search = THIS_search_near(origin + middle * direction, level.reach * 0.51 + level.largest + middle * 0x1p-20f);
            while THIS_next(&search) {
                THIS_cast_at(hit, origin, direction, middle, mask, vec2(search.start, search.end));
            }
        }
    }
}

// The first collider on a layer of `mask` that a ray enters within `max_distance`. Those that hold
// the origin are passed over. In periodic space a ray goes at most half a period.
fn THIS_raycast(start: THIS_Vector, towards: THIS_Vector, max_distance: f32, mask: u32) -> RayHit {
    let origin = WIDEN(start);
    let direction = normalize(WIDEN(towards));
    var hit = RayHit(false, ~0u, max_distance, vec3(0.0));
    if all_finite(origin) && all_finite(direction) && THIS_levels.count > 0u {
        THIS_march(&hit, origin, direction, mask);
    }
    hit.distance = select(max_distance, hit.distance, hit.found);
    return hit;
}

fn THIS_offer_all(
    indices: ptr<function, array<u32, MOST_NEAREST>>,
    distances: ptr<function, array<f32, MOST_NEAREST>>,
    held: u32,
    wanted: u32,
    point: vec3f,
    radius: f32,
    mask: u32,
    slots: vec2u,
) -> u32 {
    var count = held;
    for (var slot = slots.x; slot < slots.y; slot++) {
        let index = THIS_record(slot).index;
        let distance = length(THIS_to_center(point, index));
        let may_enter = count < wanted || distance <= distances[wanted - 1u];
        if distance < radius && may_enter && (THIS_colliders[index].layers & mask) != 0u {
            count = nearest_offer(indices, distances, count, wanted, index, distance);
        }
    }
    return count;
}

// The `k` colliders on a layer of `mask` whose centres are nearest, and closer than `max_distance`.
// `k` is at most `MOST_NEAREST`.
fn THIS_nearest(position: THIS_Vector, k: u32, max_distance: f32, mask: u32) -> NearestColliders {
    let point = WIDEN(position);
    let wanted = min(k, MOST_NEAREST);
    if !all_finite(point) || THIS_levels.count == 0u {
        return NearestColliders();
    }
    var indices: array<u32, MOST_NEAREST>;
    var distances: array<f32, MOST_NEAREST>;
    var count = 0u;
    let finest = THIS_levels.levels[THIS_levels.count - 1u].reach;
    var searched = 0.0;
    while count < wanted && searched < max_distance {
        searched = min(max(2.0 * searched, finest), max_distance);
        let rows = pow(2.0 * searched / finest + 2.0, f32(THIS_DIMENSIONS));
        if rows > f32(THIS_levels.colliders) {
            THIS_enter(0u);
            count = THIS_offer_all(&indices, &distances, count, wanted, point, max_distance, mask, vec2(0u, THIS_placed_count()));
            break;
        }
        for (var number = 0u; number < THIS_levels.count; number++) {
            THIS_enter(number);
            // A bound's centre is as far as its radius from where a moving collider starts.
            var search = THIS_search_near(point, searched + THIS_levels.levels[number].largest);
            while THIS_next(&search) {
                count = THIS_offer_all(&indices, &distances, count, wanted, point, searched, mask, vec2(search.start, search.end));
            }
        }
    }
    return NearestColliders(count, indices, distances);
}
