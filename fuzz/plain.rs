//! Plaintext, Life 1.05 and Life 1.06.
#![no_main]

mod pattern;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ["!\n", "#Life 1.05\n", "#Life 1.06\n"]
    .iter()
    .for_each(|start| pattern::parse(start, bytes)));
