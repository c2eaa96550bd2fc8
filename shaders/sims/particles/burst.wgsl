// Starts an effect, by spawning the one spark that stands for its burst into the pool `THIS`.

fn THIS_burst(effect: u32, position: vec3f, velocity: vec3f) {
    THIS_spawn(Spark(position, 0.0, velocity, 0u, ~0u, 0.0, -1.0, effect));
}
