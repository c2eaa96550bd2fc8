// Tests pairs of colliders exactly, and writes the contacts of those that touch.

var<uniform> count: u32;
var<uniform> levels: ColliderLevels;
var<uniform> zero: u32;
var<storage, read> firsts: array<Collider>;
var<storage, read> seconds: array<Collider>;
var<storage, read> pairs: array<vec2u>;
var<storage, read_write> touching: array<u32>;
var<storage, read> kept: array<u32>;
var<storage, read_write> contacts: array<Contact>;

// WGSL lets a compiler regroup sums, but none can across this, since it does not know `zero`.
fn rounded(value: vec3f) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3(zero));
}

// Positions and offsets are subtracted apart, so an offset can carry digits that f32 lacks.
fn between_centers(a: Collider, b: Collider) -> vec3f {
    let offsets = rotate(b.rotation, b.offset) - rotate(a.rotation, a.offset);
    let midway = (b.position - a.position) + offsets + (b.motion - a.motion) / 2.0;
    let periods = select(vec3(0.0), round(midway / levels.period), levels.period > vec3(0.0));
    // Each end moves half the way, which keeps a difference across the seam exact.
    let half = periods * levels.period / 2.0;
    let positions = rounded(rounded(b.position - half) - rounded(a.position + half));
    return positions + (offsets - periods * levels.period_rounding);
}

// The depth is negative if the two do not touch.
fn contact_of(pair: vec2u) -> Contact {
    let a = firsts[pair.x];
    let b = seconds[pair.y];
    let start = between_centers(a, b);
    let motion = b.motion - a.motion;
    let reach = a.radius + b.radius;

    let speed_squared = max(dot(motion, motion), 0x1p-120f);
    let nearest_time = -dot(start, motion) / speed_squared;
    let nearest = start + motion * saturate(nearest_time);
    // Found from the line's nearest point, which loses no digits to a long approach.
    let passing = start + motion * nearest_time;
    let early = sqrt(max(reach * reach - dot(passing, passing), 0.0) / speed_squared);
    let time = select(saturate(nearest_time - early), 0.0, dot(start, start) < reach * reach);

    let towards = start + motion * time;
    let normal = select(vec3(1.0, 0.0, 0.0), normalize(towards), dot(towards, towards) > 0x1p-120f);
    let may_touch = (a.layers & b.mask) != 0u && (b.layers & a.mask) != 0u && (any(a.owner != b.owner) || all(a.owner == vec2(0u)));
    let touches = may_touch && dot(nearest, nearest) < reach * reach;
    return Contact(normal, select(-1.0, max(reach - length(nearest), 0.0), touches), pair.x, pair.y, a.owner, b.owner, time);
}

// One invocation is one pair.
@compute @workgroup_size(WORKGROUP_SIZE)
fn test_pairs(@builtin(global_invocation_id) id: vec3u) {
    let pair = invocation_index(id);
    if pair < count {
        touching[pair] = u32(pairs[pair].x != NO_COLLIDER && contact_of(pairs[pair]).depth >= 0.0);
    }
}

// One invocation is one contact.
@compute @workgroup_size(WORKGROUP_SIZE)
fn describe_contacts(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    if index < count {
        var contact = contact_of(pairs[kept[index]]);
        contact.depth = max(contact.depth, 0.0);
        contacts[index] = contact;
    }
}
