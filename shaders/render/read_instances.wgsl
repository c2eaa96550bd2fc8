// Reads the instances `THIS` in a kernel.

var<storage, read> THIS_words: array<u32>;
var<uniform> THIS_layout: InstanceLayout;

fn THIS_word(index: u32, word: u32) -> u32 {
    return THIS_words[min(THIS_layout.start + index * THIS_layout.stride + word, arrayLength(&THIS_words) - 1u)];
}

// The numbers that a field lacks are `otherwise`.
fn THIS_field(index: u32, field: vec2u, otherwise: f32) -> vec4f {
    let words = vec4(THIS_word(index, field.x), THIS_word(index, field.x + 1u), THIS_word(index, field.x + 2u), THIS_word(index, field.x + 3u));
    return select(vec4(otherwise), bitcast<vec4f>(words), vec4(0u, 1u, 2u, 3u) < vec4(field.y));
}

fn THIS_is_shown(index: u32) -> bool {
    return THIS_layout.is_pool == 0u || THIS_word(index, 0u) < ENTITY_DISABLED;
}

fn THIS_velocity(index: u32) -> vec3f {
    return THIS_field(index, THIS_layout.velocity, 0.0).xyz;
}

// Where it is drawn in this frame. `speed` is that of the look.
fn THIS_position(index: u32, speed: f32) -> vec3f {
    return THIS_field(index, THIS_layout.position, 0.0).xyz - THIS_velocity(index) * speed * sight.lag;
}

fn THIS_packed_color(index: u32) -> u32 {
    let color = THIS_layout.color;
    return select(pack4x8unorm(THIS_field(index, color, 1.0)), THIS_word(index, color.x), color.y == 1u);
}
