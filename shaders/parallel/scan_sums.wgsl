// Scan hooks that read `source_words`, and write one sum more than there are items: the total.

var<storage, read_write> sums: array<vec4u>;

fn scan_load(vector: u32) -> vec4u {
    return source_words(vector);
}

fn scan_store(vector: u32, values: vec4u, before: vec4u) {
    sums[vector] = before;
}

// Otherwise the total went out with the last vector.
fn store_total(total: u32) {
    if scan_items % 4u == 0u {
        sums[scan_items / 4u].x = total;
    }
}
