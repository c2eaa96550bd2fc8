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

// Adds a collider to the `count` nearest so far, and returns how many there are then. The arrays are
// not those of a `NearestColliders`, which FXC could not write through a variable index.
fn nearest_offer(
    indices: ptr<function, array<u32, MOST_NEAREST>>,
    distances: ptr<function, array<f32, MOST_NEAREST>>,
    count: u32,
    wanted: u32,
    index: u32,
    distance: f32,
) -> u32 {
    var place = 0u;
    for (var i = 0u; i < count; i++) {
        if indices[i] == index {
            return count;
        }
        place += u32(distances[i] < distance || (distances[i] == distance && indices[i] < index));
    }
    if place < wanted {
        for (var i = min(count, wanted - 1u); i > place; i--) {
            indices[i] = indices[i - 1u];
            distances[i] = distances[i - 1u];
        }
        indices[place] = index;
        distances[place] = distance;
    }
    return min(count + 1u, wanted);
}
