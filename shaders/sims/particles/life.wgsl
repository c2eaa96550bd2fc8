// How a particle starts, flies and looks, by its recipe. Reads and writes nothing.

const NEVER = ~0u;
const VOLUME_SPHERE = 1u;
const VOLUME_BOX = 2u;
const VOLUME_CONE = 3u;

// Four numbers from 0 to 1, of 16 bits each.
fn four_draws(bits: vec2u) -> vec4f {
    return vec4(unpack2x16unorm(bits.x), unpack2x16unorm(bits.y));
}

// Gives a particle that has its parent's or its emitter's state a state of its own.
fn launch(me: ptr<function, Particle>, recipe: Recipe, heading_draws: vec4f, place_draws: vec4f) {
    let lowest = select(-1.0, recipe.extent.x, recipe.volume == VOLUME_CONE);
    let height = mix(lowest, 1.0, heading_draws.x);
    let across = sqrt(max(1.0 - height * height, 0.0)) * direction_of_turns(heading_draws.y);
    let heading = rotate(recipe.turn, vec3(across.x, height, across.y));
    me.velocity = recipe.inheritance * me.velocity + mix(recipe.speed.x, recipe.speed.y, heading_draws.z) * heading;

    if recipe.volume == VOLUME_SPHERE {
        // The greatest of three draws is spread as the cube root of one is.
        me.position += recipe.extent * heading * max(max(place_draws.x, place_draws.y), place_draws.z);
    } else if recipe.volume == VOLUME_BOX {
        me.position += recipe.extent * (2.0 * place_draws.xyz - 1.0);
    }
}

// With no palette, it keeps its parent's.
fn pick_color(me: ptr<function, Particle>, recipe: Recipe, draw: u32) {
    if recipe.colors > 0u {
        let color = draw % recipe.colors;
        me.first_color = select(recipe.palette[0], recipe.palette[1], color >= 4u)[color % 4u];
    }
}

fn grow_older(me: ptr<function, Particle>, recipe: Recipe, through_life: f32) {
    me.size = mix(recipe.size.x, recipe.size.y, through_life);
    me.color = pack4x8unorm(unpack4x8unorm(me.first_color) * mix(vec4(1.0), recipe.tint_at_death, through_life));
}

// The exact flight under gravity and drag, however long `time` is.
fn fly(me: ptr<function, Particle>, gravity: vec3f, drag: f32, time: f32) {
    let x = drag * time;
    // (x - 1 + e⁻ˣ) / x², by its series where the formula would lose its digits.
    let series = (1.0 - x / 3.0 * (1.0 - x / 4.0 * (1.0 - x / 5.0 * (1.0 - x / 6.0)))) / 2.0;
    let falling = select((x - 1.0 + exp(-x)) / (x * x), series, x < 0.2);
    let coasting = select((1.0 - exp(-x)) / x, 1.0 - x * series, x < 0.2);
    me.position += time * (me.velocity * coasting + gravity * time * falling);
    me.velocity = me.velocity * exp(-x) + gravity * time * coasting;
}
