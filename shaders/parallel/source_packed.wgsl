// Reads a column of consecutive words, four at a time.

var<storage, read> source: array<vec4u>;

fn source_words(vector: u32) -> vec4u {
    return source[vector];
}
