// What the game's kernels share. Reads the patterns.

const DT = 1.0 / 60.0;

const SHOT = 0u;
const KILL = 1u;
const HURT = 2u;
const GAME_OVER = 3u;

var<uniform> volleys: array<Volley, MOST_PATTERNS>;

// A unit vector, which is +x if the two are in one place.
fn direction_to(start: vec2f, end: vec2f) -> vec2f {
    let delta = end - start;
    return select(vec2(1.0, 0.0), normalize(delta), dot(delta, delta) > 0x1p-100f);
}

fn overlap(a: vec2f, b: vec2f, radii: f32) -> bool {
    return dot(b - a, b - a) < radii * radii;
}
