// Scan hooks that write `count + 1` sums, of which the last is the total.

var<storage, read_write> sums: array<vec4u>;

fn scan_store(vector: u32, values: vec4u, before: vec4u) {
    sums[vector] = before;
}

// Otherwise the total went out with the last vector.
fn scan_finish(total: u32) {
    if count % 4u == 0u {
        sums[count / 4u].x = total;
    }
}
