// What rays and nearest-neighbour queries return. Reads and writes nothing.

const MOST_NEAREST = 16u;

struct RayHit {
    found: bool,
    // Of the collider, in its set.
    index: u32,
    // `max_distance`, if none was found.
    distance: f32,
    normal: vec3f,
}

// The nearest first. Equal distances go by index.
struct NearestColliders {
    count: u32,
    indices: array<u32, MOST_NEAREST>,
    distances: array<f32, MOST_NEAREST>,
}

fn nearest_offer(nearest: ptr<function, NearestColliders>, wanted: u32, index: u32, distance: f32) {
    var place = 0u;
    for (var i = 0u; i < nearest.count; i++) {
        if nearest.indices[i] == index {
            return;
        }
        place += u32(nearest.distances[i] < distance || (nearest.distances[i] == distance && nearest.indices[i] < index));
    }
    if place < wanted {
        nearest.count = min(nearest.count + 1u, wanted);
        for (var i = nearest.count - 1u; i > place; i--) {
            nearest.indices[i] = nearest.indices[i - 1u];
            nearest.distances[i] = nearest.distances[i - 1u];
        }
        nearest.indices[place] = index;
        nearest.distances[place] = distance;
    }
}
