// Brings one generation of the groups that are shown up to the clock. Reads emitters and parents,
// and writes particles. One invocation is one slot, and one workgroup is of one brood.
// Times are in steps since the brood's group began.

const NEVER = ~0u;

var<uniform> particle_update: Update;
var<storage, read_write> particles: array<Particle>;
var<storage, read> emitters: array<ParticleEmitter>;
var<storage, read> broods: array<Brood>;
var<storage, read> first_pages: array<u32>;

struct ParticleTurn {
    brood: u32,
    key: u32,
    is_newborn: bool,
    age: u32,
    elapsed: u32,
}
var<private> my_turn: ParticleTurn;

fn emitter() -> ParticleEmitter { return emitters[broods[my_turn.brood].emitter]; }
fn settings(index: u32) -> vec4u { return broods[my_turn.brood].recipe.settings[index]; }
fn is_newborn() -> bool { return my_turn.is_newborn; }
fn age() -> f32 { return f32(my_turn.age) / 60.0; }
fn elapsed() -> f32 { return f32(my_turn.elapsed) / 60.0; }
fn random(stream: u32) -> f32 { return unit_float(random_bits(stream).x); }

fn random_bits(stream: u32) -> vec2u {
    return threefry(particle_update.random_key ^ vec2(broods[my_turn.brood].seed, 0u), vec2(my_turn.key, stream));
}

// Whole seconds are multiplied as integers, whose overflow is whole turns.
fn clock_turns(rate: i32) -> f32 {
    return f32((bitcast<u32>(rate) * particle_update.seconds) << 4u) * 0x1p-32f + f32(rate) * 0x1p-28f * particle_update.fraction;
}

fn brood_of_page(page: u32) -> u32 {
    var range = particle_update.broods;
    while range.y - range.x > 1u {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2(range.x, middle), vec2(middle, range.y), first_pages[middle] <= page);
    }
    return range.x;
}

// The latest birth in a slot that has no parent.
fn birth_from_emitter(brood: Brood, number: u32, now: u32) -> u32 {
    let first = min(u32(f32(number) * brood.spacing), brood.period - 1u);
    let last_chance = min(now, brood.stopped);
    let again = select(0u, (last_chance - first) / brood.period * brood.period, brood.period > 0u);
    return select(NEVER, first + again, first <= last_chance);
}

fn newborn(parent: Particle, brood: Brood, born: u32) -> Particle {
    var me = parent;
    if brood.children == 0u {
        me = Particle(emitter().position, 0.0, vec3(0.0), 0u, ~0u, 0u, brood.emitter, 0u);
    }
    let place = random_bits(257u);
    launch(&me, brood.recipe, four_draws(random_bits(256u)), four_draws(place));
    let fate = random_bits(258u);
    if brood.recipe.colors > 0u {
        let color = fate.x % brood.recipe.colors;
        me.first_color = broods[my_turn.brood].recipe.palette[color / 4u][color % 4u];
    }
    me.dies = select(born + brood.recipe.life + fate.y % brood.recipe.lives, NEVER, brood.recipe.life == NEVER);
    me.key = my_turn.key;
    return me;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn update_particles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let page = workgroup_index(group);
    my_turn.brood = brood_of_page(page);
    let brood = broods[my_turn.brood];
    let number = (page - first_pages[my_turn.brood]) * WORKGROUP_SIZE + lane;
    if page >= particle_update.pages || number >= brood.count {
        return;
    }
    let now = particle_update.now - brood.began;
    let before = select(particle_update.before - brood.began, brood.paused, particle_update.number == brood.resumes);

    var me = particles[brood.first + number];
    var parent = me;
    var born = birth_from_emitter(brood, number, now);
    my_turn.key = number + born * 0x9e3779b1u;
    if brood.children > 0u {
        parent = particles[brood.first_parent + number / brood.children];
        born = parent.dies;
        my_turn.key = threefry(vec2(parent.key, born), vec2(number, 0u)).x;
    }
    if born > now {
        particles[brood.first + number] = Particle(vec3(0.0), 0.0, vec3(0.0), 0u, 0u, NEVER, brood.emitter, 0u);
        return;
    }

    my_turn.is_newborn = before == NEVER || born > before;
    if is_newborn() {
        me = newborn(parent, brood, born);
    } else if me.dies <= before {
        return;
    }
    let until = min(now, me.dies);
    my_turn.age = until - born;
    my_turn.elapsed = until - select(before, born, is_newborn());
    fly(&me, brood.recipe.gravity, brood.recipe.drag, elapsed());

    let through_life = select(f32(my_turn.age) / f32(me.dies - born), 0.0, me.dies == NEVER);
    me.size = mix(brood.recipe.size.x, brood.recipe.size.y, through_life);
    me.color = pack4x8unorm(unpack4x8unorm(me.first_color) * mix(vec4(1.0), brood.recipe.tint_at_death, through_life));
    load_attributes(brood.first + number);
    motion(&me); // fn motion(me: ptr<function, Particle>)
    store_attributes(brood.first + number);
    me.size = select(0.0, me.size, now < me.dies);
    particles[brood.first + number] = me;
}
