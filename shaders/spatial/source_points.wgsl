// Reads positions from a column with any stride and offset, and pairs each with its index.

var<storage, read> source: array<f32>;
var<uniform> source_layout: vec2u;

fn source_record(item: u32) -> grid_Record {
    let first = item * source_layout.x + source_layout.y;
    let position = vec3(source[first], source[first + 1u], source[first + grid_DIMENSIONS - 1u]);
    return grid_Record(NARROW(position), item);
}
