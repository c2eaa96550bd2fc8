// The kernels of a radix pass for software adapters, where workgroup memory is no faster than a
// buffer and barriers are slow. One invocation is one tile, which it walks in order.

@compute @workgroup_size(WORKGROUP_SIZE)
fn tally(@builtin(global_invocation_id) id: vec3u) {
    let tile = invocation_index(id);
    if tile >= radix_pass.tiles {
        return;
    }
    var tallies: array<u32, DIGITS>;
    let end = tile * TILE + keys_in(tile);
    for (var item = tile * TILE; item < end; item++) {
        tallies[digit_of(source_word(item))]++;
    }
    for (var digit = 0u; digit < DIGITS; digit++) {
        starts[start_index(digit, tile)] = tallies[digit];
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let tile = invocation_index(id);
    if keys_in(tile) == 0u {
        return;
    }
    var places: array<u32, DIGITS>;
    for (var digit = 0u; digit < DIGITS; digit++) {
        places[digit] = starts[start_index(digit, tile)];
    }
    let end = tile * TILE + keys_in(tile);
    for (var item = tile * TILE; item < end; item++) {
        let key = source_word(item);
        let place = places[digit_of(key)];
        places[digit_of(key)] = place + 1u;
        sorted_keys[place] = key;
        if HAS_ORDER {
            sorted_order[place] = origin_of(item);
        }
    }
}
