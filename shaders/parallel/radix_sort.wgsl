// One pass of a radix sort, on a digit of eight bits. Reads a column of keys and writes them in
// order of that digit. `tally` counts the digits in each tile of keys, a scan turns those counts
// into starts, and `scatter` moves the keys. The two kernels are in a file for each kind of adapter.

var<uniform> count: u32;
var<uniform> radix_pass: RadixPass;
// For each digit and then each tile: how many keys it has, and after a scan, where they go.
var<storage, read_write> starts: array<u32>;
var<storage, read_write> sorted_keys: array<u32>;
var<storage, read> source_order: array<u32>;
var<storage, read_write> sorted_order: array<u32>;

fn digit_of(key: u32) -> u32 {
    return (key >> radix_pass.shift) % DIGITS;
}

fn start_index(digit: u32, tile: u32) -> u32 {
    return digit * radix_pass.tiles + tile;
}

fn keys_in(tile: u32) -> u32 {
    return min(count - min(tile * TILE, count), TILE);
}

// Where an item was before the first pass.
fn origin_of(item: u32) -> u32 {
    if radix_pass.is_first != 0u {
        return item;
    }
    return source_order[item];
}
