// Scan hooks that replace each sender's count in an outbox with the rank of its first message.

var<uniform> region: OutboxRegion;
var<storage, read_write> scratch: array<vec4u>;

fn scan_load(vector: u32) -> vec4u {
    return scratch[region.start / 4u + 1u + vector];
}

fn scan_store(vector: u32, values: vec4u, before: vec4u) {
    scratch[region.start / 4u + 1u + vector] = before;
}

fn scan_finish(total: u32) {}
