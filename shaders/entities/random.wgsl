// Counter-based random numbers: Threefry-2x32 with 20 rounds. Reads and writes nothing.

fn threefry_round(state: vec2u, rotation: u32) -> vec2u {
    let sum = state.x + state.y;
    return vec2(sum, ((state.y << rotation) | (state.y >> (32u - rotation))) ^ sum);
}

fn threefry_group(state: vec2u, by: vec4u) -> vec2u {
    return threefry_round(threefry_round(threefry_round(threefry_round(state, by.x), by.y), by.z), by.w);
}

fn threefry(key: vec2u, counter: vec2u) -> vec2u {
    let odd = vec4(13u, 15u, 26u, 6u);
    let even = vec4(17u, 29u, 16u, 24u);
    let keys = vec3(key, key.x ^ key.y ^ 0x1bd11bdau);
    var state = threefry_group(counter + key, odd) + keys.yz + vec2(0u, 1u);
    state = threefry_group(state, even) + keys.zx + vec2(0u, 2u);
    state = threefry_group(state, odd) + keys.xy + vec2(0u, 3u);
    state = threefry_group(state, even) + keys.yz + vec2(0u, 4u);
    return threefry_group(state, odd) + keys.zx + vec2(0u, 5u);
}

// Uniform from 0 up to but not including 1.
fn unit_float(bits: u32) -> f32 {
    return f32(bits >> 8u) * 0x1p-24f;
}
