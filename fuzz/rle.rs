//! RLE, and whatever else a pattern without a known first line is taken for.
#![no_main]

mod pattern;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pattern::parse("", bytes));
