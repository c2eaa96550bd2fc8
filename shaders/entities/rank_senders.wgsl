// Scan hooks that read each sender's count in an outbox, and write the rank of its first message.

var<uniform> count: u32;
var<uniform> region: OutboxRegion;
var<storage, read> scratch: array<vec4u>;
var<storage, read_write> ranks: array<vec4u>;

fn scan_count() -> u32 {
    return count;
}

fn scan_load(vector: u32) -> vec4u {
    return scratch[region.start / 4u + 1u + vector];
}

fn scan_store(vector: u32, values: vec4u, before: vec4u) {
    ranks[vector] = before;
}

fn scan_finish(total: u32) {}
