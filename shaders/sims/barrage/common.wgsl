// What the game's kernels share. Reads the patterns.

const DT = 1.0 / 60.0;

const SHOT = 0u;
const KILL = 1u;
const HURT = 2u;
const GAME_OVER = 3u;
const INPUT = 4u;

const ENEMY_EXPLOSION = 0u;
const PLAYER_EXPLOSION = 1u;

var<uniform> volleys: array<Volley, MOST_PATTERNS>;

// A unit vector, which is +x if the two are in one place.
fn direction_to(start: vec2f, end: vec2f) -> vec2f {
    let delta = end - start;
    return select(vec2(1.0, 0.0), normalize(delta), dot(delta, delta) > 0x1p-100f);
}

fn overlap(a: vec2f, b: vec2f, radii: f32) -> bool {
    return dot(b - a, b - a) < radii * radii;
}

// The autopilot weighs five speeds on each axis, each kept up for this many seconds.
const COURSES = 25u;
const FORESIGHT = 0.45;
const DANGER_UNITS = 4096.0;

// Agrees with `Cockpit` in `autopilot.rs`.
struct SharedCockpit {
    position: vec2f,
    last_move: vec2f,
    heading: f32,
    dangers: array<atomic<u32>, COURSES>,
}

var<storage, read_write> cockpit: SharedCockpit;

struct Input {
    axes: vec2f,
    aim: vec2f,
    fire: u32,
}

fn axes_of(course: u32) -> vec2f {
    return 0.25 * (vec2(f32(course % 5u), f32(course / 5u)) - 2.0);
}

// How near something comes within `seconds`, and when.
fn closest_approach(delta: vec2f, velocity: vec2f, seconds: f32) -> vec2f {
    let time = clamp(-dot(delta, velocity) / max(dot(velocity, velocity), 1e-6), 0.0, seconds);
    return vec2(length(delta + velocity * time), time);
}
