//! Macrocell.
#![no_main]

mod pattern;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| pattern::parse("[M2]\n", bytes));
