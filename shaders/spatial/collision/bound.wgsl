// The sphere that the grid knows a collider by. Reads and writes nothing.

// Holds all of the collider's motion, with room for rounding. It is never so small that its cell
// would lie past the last one.
fn bounding_sphere(collider: Collider) -> vec4f {
    let center = collider_center(collider) + collider.motion / 2.0;
    let far = abs(center) + abs(collider.offset);
    let rounding = max(max(far.x, far.y), far.z) * 0x1p-21f;
    let radius = (collider.radius + length(collider.motion) / 2.0) * (1.0 + 0x1p-20f) + rounding;
    return vec4(center, max(radius, max(4.0 * rounding, 0x1p-60f)));
}

// The radius itself is tested, because `max` may have dropped a NaN from the bound.
fn collider_is_finite(collider: Collider, bound: vec4f) -> bool {
    return all_finite(bound.xyz) && all_finite(vec3(bound.ww, collider.radius));
}

fn collider_is_absent(collider: Collider) -> bool {
    return all_finite(vec3(collider.radius)) && collider.radius < 0.0;
}

// Each of a cell's numbers has 20 bits.
fn pack_cell(cell: vec3i) -> vec2u {
    let bits = vec3u(cell) & vec3(0xfffffu);
    return vec2(bits.x | (bits.z << 20u), bits.y | ((bits.z >> 12u) << 20u));
}

fn unpack_cell(packed: vec2u) -> vec3u {
    return vec3(packed & vec2(0xfffffu), (packed.x >> 20u) | ((packed.y >> 20u) << 12u));
}
