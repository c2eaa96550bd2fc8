// The kernels of a radix pass for GPUs. One workgroup is one tile, which it sorts in workgroup
// memory, so that neighbouring lanes read neighbouring keys and also write them.
// One invocation is one digit, and eight keys.

const EACH = ITEMS_PER_INVOCATION;
const_assert WORKGROUP_SIZE == DIGITS && EACH == 8u;

var<workgroup> tallies: array<atomic<u32>, DIGITS>;
// From a key's place in the sorted tile to its place in the result, for each digit.
var<workgroup> offsets: array<u32, DIGITS>;
// Holds entries, counters and keys in turn. An entry is a key's place in the tile, above its digit.
var<workgroup> exchange: array<u32, TILE + TILE / SCAN_BANKS>;

fn striped(lane: u32, i: u32) -> u32 {
    return i * WORKGROUP_SIZE + lane;
}

fn blocked(lane: u32, i: u32) -> u32 {
    return lane * EACH + i;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn tally(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = workgroup_index(group);
    if tile >= radix_pass.tiles {
        return;
    }
    atomicStore(&tallies[lane], 0u);
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        if striped(lane, i) < keys_in(tile) {
            atomicAdd(&tallies[digit_of(source_word(tile * TILE + striped(lane, i)))], 1u);
        }
    }
    workgroupBarrier();
    starts[start_index(lane, tile)] = atomicLoad(&tallies[lane]);
}

// Replaces each counter in `exchange` with the sum before it. A word has two, and all the low ones
// come before the high ones.
fn scan_counters(lane: u32) {
    var before: array<u32, EACH>;
    var sum = 0u;
    for (var i = 0u; i < EACH; i++) {
        before[i] = sum;
        sum += exchange[scan_padded(blocked(lane, i))];
    }
    let prefix = workgroup_prefix(lane, sum);
    for (var i = 0u; i < EACH; i++) {
        exchange[scan_padded(blocked(lane, i))] = before[i] + prefix.before + (prefix.total << 16u);
    }
}

// Sorts the entries by four of their bits, keeping equal ones in order. A counter for every lane
// and whole digit would not fit.
fn sort_entries(lane: u32, shift: u32) {
    var entries: array<u32, EACH>;
    var places: array<u32, EACH>;
    // Sixteen counters of four bits.
    var counters = vec2(0u);
    for (var i = 0u; i < EACH; i++) {
        entries[i] = exchange[scan_padded(blocked(lane, i))];
        let bit = 4u * ((entries[i] >> shift) % 8u);
        let is_high = ((entries[i] >> shift) & 8u) != 0u;
        places[i] = (select(counters.x, counters.y, is_high) >> bit) & 15u;
        counters += vec2(u32(!is_high), u32(is_high)) << vec2(bit);
    }
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        let pair = (counters >> vec2(4u * i)) & vec2(15u);
        exchange[scan_padded(striped(lane, i))] = pair.x | (pair.y << 16u);
    }
    workgroupBarrier();
    scan_counters(lane);
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        let bits = entries[i] >> shift;
        places[i] += (exchange[scan_padded(striped(lane, bits % 8u))] >> (2u * (bits & 8u))) & 0xffffu;
    }
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        exchange[scan_padded(places[i])] = entries[i];
    }
    workgroupBarrier();
}

// Each lane gives the values at its places in the tile, and gets those that its entries stand for.
fn reordered(lane: u32, values: array<u32, EACH>, entries: array<u32, EACH>) -> array<u32, EACH> {
    workgroupBarrier();
    for (var i = 0u; i < EACH; i++) {
        exchange[striped(lane, i)] = values[i];
    }
    workgroupBarrier();
    var taken: array<u32, EACH>;
    for (var i = 0u; i < EACH; i++) {
        taken[i] = exchange[entries[i] / DIGITS];
    }
    return taken;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = workgroup_index(group);
    let length = keys_in(tile);
    if length == 0u {
        return;
    }
    var keys: array<u32, EACH>;
    var origins: array<u32, EACH>;
    for (var i = 0u; i < EACH; i++) {
        let place = striped(lane, i);
        let item = tile * TILE + min(place, length - 1u);
        // Places past the end take the last digit, and so stay last.
        keys[i] = select(~0u, source_word(item), place < length);
        if HAS_ORDER {
            origins[i] = origin_of(item);
        }
        exchange[scan_padded(place)] = place * DIGITS + digit_of(keys[i]);
    }
    // The barriers in this sum also publish the entries.
    let start = starts[start_index(lane, tile)];
    offsets[lane] = start - workgroup_prefix(lane, starts[start_index(lane, tile) + 1u] - start).before;

    sort_entries(lane, 0u);
    sort_entries(lane, 4u);
    var entries: array<u32, EACH>;
    for (var i = 0u; i < EACH; i++) {
        entries[i] = exchange[scan_padded(striped(lane, i))];
    }
    keys = reordered(lane, keys, entries);
    if HAS_ORDER {
        origins = reordered(lane, origins, entries);
    }
    for (var i = 0u; i < EACH; i++) {
        let place = offsets[entries[i] % DIGITS] + striped(lane, i);
        if striped(lane, i) < length {
            sorted_keys[place] = keys[i];
            if HAS_ORDER {
                sorted_order[place] = origins[i];
            }
        }
    }
}
