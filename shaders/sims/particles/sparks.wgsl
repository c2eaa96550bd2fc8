// One step of one spark. A burst becomes its particles, and each of those launches itself, flies and dies.

var<storage, read> generations: array<Generation>;

fn give_off(parent: Spark, effect: u32) {
    for (var i = 0u; i < generations[effect].count; i++) {
        spawn(Spark(parent.position, 0.0, parent.velocity, 0u, parent.first_color, 0.0, 0.0, effect));
    }
}

fn draws(stream: u32) -> vec4f {
    return four_draws(vec2(random_bits(stream), random_bits(stream + 1u)));
}

fn update(me: ptr<function, Spark>) {
    if me.life < 0.0 {
        if me.effect < EFFECTS {
            give_off(*me, me.effect);
        }
        despawn();
        return;
    }
    let recipe = generations[me.effect].recipe;
    if me.life == 0.0 {
        launch(me, recipe, draws(0u), draws(2u));
        pick_color(me, recipe, random_bits(4u));
        me.life = f32(recipe.life + random_bits(5u) % recipe.lives) / 60.0;
    }
    let age = min(me.age + step_length(), me.life);
    fly(me, recipe.gravity, recipe.drag, age - me.age);
    grow_older(me, recipe, age / me.life);
    me.age = age;
    if age == me.life {
        if generations[me.effect].next != NEVER {
            give_off(*me, generations[me.effect].next);
        }
        despawn();
    }
}
