// What searches of scenery return. Reads and writes nothing.

// No search goes further.
const SCENERY_FAR = 1e17f;

struct SceneryHit {
    found: bool,
    // The body's number, and the obstacle's within it.
    body: u32,
    obstacle: u32,
    // From the start of the search. Inside a solid, the distance to the nearest point is negative.
    distance: f32,
    // How much of a sweep comes before the hit, from 0 to 1.
    time: f32,
    // On the surface, with the way out of it, and how far that point has moved since the kernel's last run.
    point: vec3f,
    normal: vec3f,
    motion: vec3f,
}

struct Slide {
    position: vec3f,
    // The last surface that it touched.
    hit: SceneryHit,
}

// Moves `position` out until it is `radius` from a hit's surface. Where that would take it into
// the surface of the hit before, it goes along the crease between the two.
fn slide_out(position: vec3f, radius: f32, hit: SceneryHit, earlier: SceneryHit) -> vec3f {
    let depth = radius - dot(position - hit.point, hit.normal);
    let facing = dot(hit.normal, earlier.normal);
    let is_in_crease = facing < 0.0 && facing > -0.999;
    return position + depth * select(hit.normal, (hit.normal - facing * earlier.normal) / (1.0 - facing * facing), is_in_crease);
}
