// Reads one instance, and applies the look to it. The host fills in the words in capitals.

var<uniform> manner: Manner;

struct Fields {
    @builtin(vertex_index) vertex: u32,
    DECLARE_FIELDS
}

struct Instance {
    position: vec3f,
    velocity: vec3f,
    size: vec3f,
    color: vec4f,
    // A quaternion, or zero if it has none.
    rotation: vec4f,
    forward: vec3f,
    top: vec3f,
    end: vec3f,
    is_shown: bool,
}

// A vertex of something that is not shown. It is outside every view.
const NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

fn direction_or(vector: vec3f, otherwise: vec3f) -> vec3f {
    return select(otherwise, normalize(vector), dot(vector, vector) > 1e-30);
}

fn instance_of(fields: Fields) -> Instance {
    var it = Instance(vec3(0.0), vec3(0.0), vec3(-1.0), manner.color, vec4(0.0), vec3(0.0), manner.top, vec3(0.0), true);
    READ_FIELDS
    let shift = manner.offset - it.velocity * manner.speed * sight.lag;
    it.position += shift;
    it.end += shift;
    it.size = select(it.size, vec3(manner.size), it.size.x < 0.0) * manner.stretch;
    it.forward = direction_or(manner.facing + it.velocity * manner.by_velocity - it.position * manner.by_position, vec3(1.0, 0.0, 0.0));
    if any(it.rotation != vec4(0.0)) {
        it.forward = rotate(normalize(it.rotation), vec3(1.0, 0.0, 0.0));
        it.top = rotate(normalize(it.rotation), vec3(0.0, 0.0, 1.0));
    }
    it.is_shown = it.is_shown && it.size.x > 0.0 && it.color.a > 0.0 && all_finite(it.position);

    let lean = it.forward * manner.tint_by_heading + it.position * manner.tint_by_place;
    let is_tinted = manner.tint_by_heading + manner.tint_by_place > 0.0;
    let tint = select(vec3(1.0), spectrum(0.42 + dot(lean, vec3(0.36, 0.42, -0.16))), is_tinted);
    let light = mix(1.0, 0.22, saturate(0.4 - 0.7 * dot(it.position, sight.back) * manner.dusk) * sign(manner.dusk));
    it.color = vec4(it.color.rgb * tint * light, it.color.a);
    return it;
}

// A normal in the eye's space is lit from above and to the left, with a cool rim.
fn lit(color: vec3f, normal: vec3f) -> vec3f {
    let key = dot(normal, vec3(-0.42, 0.62, 0.66));
    let gleam = pow(saturate(dot(normal, vec3(-0.23, 0.34, 0.912))), 48.0);
    let rim = pow(1.0 - saturate(abs(normal.z)), 3.0);
    return color * (0.34 + 0.14 * key + 0.6 * max(key, 0.0) + rim * vec3(0.1, 0.16, 0.3) + 0.5 * gleam) + 0.2 * gleam * max(color.r, max(color.g, color.b));
}
