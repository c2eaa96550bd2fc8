// Scan hooks that read flags, and write the index of each that is set and how many there are.

var<uniform> count: u32;
var<storage, read_write> kept: array<u32>;
var<storage, read_write> kept_count: Launch;

fn scan_count() -> u32 {
    return count;
}

fn scan_load(vector: u32) -> vec4u {
    return min(source_words(vector), vec4(1u));
}

fn scan_store(vector: u32, flags: vec4u, before: vec4u) {
    if flags.x != 0u { kept[before.x] = 4u * vector; }
    if flags.y != 0u { kept[before.y] = 4u * vector + 1u; }
    if flags.z != 0u { kept[before.z] = 4u * vector + 2u; }
    if flags.w != 0u { kept[before.w] = 4u * vector + 3u; }
}

fn scan_finish(total: u32) {
    kept_count = launch_for(total);
}
