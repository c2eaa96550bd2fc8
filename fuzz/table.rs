//! Tables as text, and what teem does around the crates that read NPY and PLY.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = match bytes {
        [0x93, ..] => "a.npy",
        [b'p', b'l', b'y', ..] => "a.ply",
        [b'0'..=b'4', ..] => "a.xyz",
        [b'5', ..] => "a.pts",
        _ => "a.csv",
    };
    if let Ok(table) = teem::formats::parse_table(name.as_ref(), bytes, teem::sims::Table::POINTS) {
        assert!(
            table.values.len() % table.columns.len() == 0
                && table.values.iter().all(|value| value.is_finite())
        );
    }
});
