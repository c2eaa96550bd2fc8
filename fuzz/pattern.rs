//! What the targets for patterns share.

/// What a file starts with decides its parser.
pub fn parse(start: &str, rest: &[u8]) {
    if let Ok(pattern) =
        teem::formats::parse_pattern("a.txt".as_ref(), &[start.as_bytes(), rest].concat())
    {
        _ = pattern.on_board(
            Some(teem::glam::UVec2::splat(64)),
            rest.len() % 2 == 0,
            &teem::lattice::Rule::LIFE,
        );
    }
}
