// Reads a column of words with any stride and offset.

var<storage, read> source: array<u32>;
var<uniform> source_layout: vec2u;

fn source_word(item: u32) -> u32 {
    return source[item * source_layout.x + source_layout.y];
}

fn source_words(vector: u32) -> vec4u {
    let items = min(4u * vector + vec4(0u, 1u, 2u, 3u), vec4(count - 1u));
    return vec4(source_word(items.x), source_word(items.y), source_word(items.z), source_word(items.w));
}
