/// Without the spaces and commas that rustfmt is free to change.
fn squeezed(code: &str) -> String {
    code.replace(|c: char| c.is_whitespace() || c == ',', "")
}

#[test]
fn the_tutorial_quotes_its_example_truly() {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/predators")).unwrap();
    let example: String = files
        .map(|file| squeezed(&std::fs::read_to_string(file.unwrap().path()).unwrap()))
        .collect();
    let blocks = include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2);
    let quotes: Vec<_> = blocks
        .filter_map(|block| block.strip_prefix("rust,ignore").or(block.strip_prefix("wgsl")))
        .collect();
    assert_eq!(quotes.len(), 5);
    assert_eq!(quotes.iter().find(|quote| !example.contains(&squeezed(quote))), None);
}
