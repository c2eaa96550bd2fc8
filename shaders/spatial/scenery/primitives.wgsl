// The nearest point of a convex primitive, and where a sphere meets one. Reads and writes nothing.

// Agrees with `primitive.rs`.
const PRIMITIVE_PLANE = 0u;
const PRIMITIVE_BOX = 1u;
const PRIMITIVE_CAPSULE = 2u;

struct Primitive {
    a: vec3f,
    kind: u32,
    b: vec3f,
    obstacle: u32,
    c: vec4f,
    d: vec3f,
    magnitude: f32,
}

// The nearest point is `distance` back along `normal`. Inside a solid that is negative.
struct Surface {
    normal: vec3f,
    distance: f32,
}

// A sphere that is at `origin + t * direction` for t up to `limit`. Unless it `moves`, the search is
// for what is nearest within `limit`.
struct Probe {
    origin: vec3f,
    radius: f32,
    direction: vec3f,
    limit: f32,
    moves: bool,
}

// The t or the distance at which a probe finds a point.
struct Finding {
    point: vec3f,
    at: f32,
    normal: vec3f,
    found: bool,
}

fn largest_of(vector: vec3f) -> f32 {
    return max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
}

fn surface_at(apart: vec3f, otherwise: vec3f) -> Surface {
    let distance = length(apart);
    return Surface(select(otherwise, apart / distance, distance > 0x1p-60f), distance);
}

// How far along a segment the nearest point is, from 0 to 1.
fn along_segment(from_start: vec3f, edge: vec3f) -> f32 {
    return saturate(dot(from_start, edge) / max(dot(edge, edge), 0x1p-120f));
}

fn from_segment(from_start: vec3f, edge: vec3f) -> vec3f {
    return from_start - edge * along_segment(from_start, edge);
}

fn shorter_of(a: vec3f, b: vec3f) -> vec3f {
    return select(a, b, dot(b, b) < dot(a, a));
}

fn across_segment(edge: vec3f) -> vec3f {
    return surface_at(vec3(-edge.y, edge.x, 0.0), vec3(1.0, 0.0, 0.0)).normal;
}

fn triangle_surface(it: Primitive, position: vec3f, rounding: f32) -> Surface {
    let ab = it.b - it.a;
    let bc = it.c.xyz - it.b;
    let ca = it.a - it.c.xyz;
    let from_a = position - it.a;
    let from_b = position - it.b;
    let from_c = position - it.c.xyz;
    let apart = shorter_of(from_segment(from_a, ab), shorter_of(from_segment(from_b, bc), from_segment(from_c, ca)));
    let sides = vec3(dot(cross(ab, from_a), it.d), dot(cross(bc, from_b), it.d), dot(cross(ca, from_c), it.d));

    // Past the tip of a sliver, rounding decides the sides, but not the place along its longest edge.
    let along = along_segment(from_a, ab);
    let is_over_face = all(sides > vec3(0.0)) && along > 0.0 && along < 1.0;
    // This close to an edge, the way from it would be noise.
    let height = dot(apart, it.d);
    let is_over_edge = any(it.d != vec3(0.0)) && largest_of(apart - height * it.d) < rounding;
    if is_over_face || is_over_edge {
        return Surface(select(it.d, -it.d, height < 0.0), abs(height));
    }
    return surface_at(apart, across_segment(ab));
}

fn box_surface(it: Primitive, position: vec3f) -> Surface {
    let local = rotate(vec4(-it.c.xyz, it.c.w), position - it.a);
    let beyond = abs(local) - it.b;
    let most = max(beyond.x, max(beyond.y, beyond.z));
    let face = select(select(vec3(0.0, 0.0, 1.0), vec3(0.0, 1.0, 0.0), beyond.y == most), vec3(1.0, 0.0, 0.0), beyond.x == most);
    let outside = surface_at(max(beyond, vec3(0.0)), face);
    return Surface(rotate(it.c, select(outside.normal, -outside.normal, local < vec3(0.0))), outside.distance + min(most, 0.0));
}

fn primitive_surface(it: Primitive, position: vec3f, rounding: f32) -> Surface {
    switch it.kind {
        case PRIMITIVE_PLANE: {
            return Surface(it.d, dot(position - it.a, it.d));
        }
        case PRIMITIVE_BOX: {
            return box_surface(it, position);
        }
        case PRIMITIVE_CAPSULE: {
            let axis = surface_at(from_segment(position - it.a, it.b - it.a), across_segment(it.b - it.a));
            return Surface(axis.normal, axis.distance - it.c.x);
        }
        default: {
            return triangle_surface(it, position, rounding);
        }
    }
}

// The distance to a convex shape is a convex function of t, so Newton's method never passes the
// first contact. A ray is made a little thicker than rounding, so that no shared edge lets it through.
fn probe_primitive(it: Primitive, probe: Probe, start: f32) -> Finding {
    let rounding = 0x1p-21f * max(it.magnitude, largest_of(probe.origin));
    let radius = max(probe.radius, 2.0 * rounding);
    var t = select(0.0, start, probe.moves);
    var finding = Finding();
    for (var turn = 0u; turn < 32u; turn++) {
        let position = probe.origin + t * probe.direction;
        let surface = primitive_surface(it, position, rounding);
        let closing = -dot(surface.normal, probe.direction);
        let gap = surface.distance - radius;
        finding = Finding(position - surface.distance * surface.normal, surface.distance, surface.normal, true);
        if !probe.moves {
            break;
        }
        // A sphere that starts in contact is free to leave.
        if gap <= rounding + 0x1p-21f * largest_of(position) && (t > 0.0 || closing > 0.0) {
            let rest = (surface.distance - probe.radius) / max(closing, 0x1p-10f * length(probe.direction));
            finding.at = max(t + rest, 0.0);
            finding.point += (finding.at - t) * (probe.direction + closing * surface.normal);
            break;
        }
        if closing <= 0.0 || gap > (probe.limit - t) * closing {
            return Finding();
        }
        t += gap / closing;
        finding.at = t;
    }
    finding.found = finding.at <= probe.limit;
    return finding;
}

// The least t or distance at which a probe could find anything in a box, or more than any limit.
fn probe_bounds(probe: Probe, low: vec3f, high: vec3f) -> f32 {
    let margin = probe.radius + 0x1p-18f * largest_of(probe.origin);
    let to_low = low - margin - probe.origin;
    let to_high = high + margin - probe.origin;
    if !probe.moves {
        // A solid that holds the origin is nearer than 0.
        let distance = length(max(max(to_low, -to_high), vec3(0.0)));
        return select(-SCENERY_FAR, distance, distance > 0.0);
    }
    let slope = 1.0 / select(probe.direction, vec3(0x1p-60f), abs(probe.direction) < vec3(0x1p-60f));
    let entries = min(to_low * slope, to_high * slope);
    let exits = max(to_low * slope, to_high * slope);
    let entry = max(max(entries.x, entries.y), max(entries.z, 0.0));
    return select(2.0 * SCENERY_FAR, entry, entry <= min(exits.x, min(exits.y, exits.z)));
}
