// One pass of a radix sort on a digit of four bits. Reads a column of keys and writes them in
// order of that digit. One invocation is a run of 64 keys, whose 16 counters are the bytes of one
// vector, so no invocation waits on another.

var<uniform> count: u32;
var<uniform> radix_pass: RadixPass;
// For each digit and then each run: how many keys it has, and after a scan, where they go.
var<storage, read_write> starts: array<u32>;
var<storage, read_write> sorted_keys: array<u32>;
var<storage, read> source_order: array<u32>;
var<storage, read_write> sorted_order: array<u32>;

fn digit_of(key: u32) -> u32 {
    return (key >> radix_pass.shift) & 15u;
}

fn one_for(digit: u32) -> vec4u {
    return select(vec4(0u), vec4(1u << (8u * (digit % 4u))), vec4(digit / 4u) == vec4(0u, 1u, 2u, 3u));
}

fn counter_of(counters: vec4u, digit: u32) -> u32 {
    let pair = select(counters.xy, counters.zw, digit >= 8u);
    return (select(pair.x, pair.y, (digit & 4u) != 0u) >> (8u * (digit % 4u))) & 255u;
}

fn items_of(run: u32) -> vec2u {
    return min(vec2(run, run + 1u) * ITEMS_PER_INVOCATION, vec2(count));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn tally(@builtin(global_invocation_id) id: vec3u) {
    let run = invocation_index(id);
    let items = items_of(run);
    var counters = vec4(0u);
    for (var item = items.x; item < items.y; item++) {
        counters += one_for(digit_of(source_word(item)));
    }
    for (var digit = 0u; digit < 16u && run < radix_pass.runs; digit++) {
        starts[digit * radix_pass.runs + run] = counter_of(counters, digit);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let run = invocation_index(id);
    let items = items_of(run);
    var counters = vec4(0u);
    for (var item = items.x; item < items.y; item++) {
        let key = source_word(item);
        let digit = digit_of(key);
        let place = starts[digit * radix_pass.runs + run] + counter_of(counters, digit);
        counters += one_for(digit);
        sorted_keys[place] = key;
        if HAS_ORDER {
            sorted_order[place] = select(source_order[item], item, radix_pass.is_first != 0u);
        }
    }
}
