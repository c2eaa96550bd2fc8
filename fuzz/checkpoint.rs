//! Checkpoints, with their checksum put right so that what follows it is reached.
#![no_main]

use teem::sims::Model;
use teem::world::Checkpoint;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Checkpoint::parse(bytes);
    let content = &bytes[..bytes.len().saturating_sub(8)];
    let Ok(checkpoint) =
        Checkpoint::parse(&[content, &xxhash_rust::xxh3::xxh3_64(content).to_le_bytes()].concat())
    else {
        return;
    };
    let Ok(model) = checkpoint.text("model").and_then(Model::named) else { return };
    // A large model is slow to start whatever its file is like.
    let is_small = |setup: &teem::sims::Setup| {
        setup
            .count
            .or(setup.size.map(|size| size.max_element().into()))
            .is_some_and(|size| size < 200)
    };
    if let Some(setup) = model.setup_of(&checkpoint).ok().filter(is_small) {
        _ = model
            .resume_blocking(None, setup, Some(&checkpoint))
            .and_then(|mut simulation| simulation.state_blocking());
    }
});
