// Finds one of the instances `offered`, under a ray or by its handle, and copies its record. One invocation is one instance.

// A click may miss by this many pixels.
const SLACK = 5.0;

struct Found {
    score: atomic<u32>,
    claims: atomic<u32>,
    // Where it is drawn, and then its record.
    words: array<u32>,
}

var<uniform> count: u32;
var<uniform> wanted: Wanted;
var<storage, read_write> found: Found;

// The higher the better, and 0 for no match.
fn score_of(index: u32) -> u32 {
    if index >= count || !offered_is_shown(index) {
        return 0u;
    }
    if wanted.handle.y != 0u {
        return u32(all(wanted.handle == vec2(offered_word(index, 0u), offered_word(index, wanted.key_word))));
    }
    let position = offered_position(index, wanted.speed) + wanted.offset;
    let own = offered_field(index, offered_layout.size, -1.0).x;
    let radius = max(select(own, wanted.size, own < 0.0) * wanted.stretch, SLACK * pixel_at(position));
    let along = dot(position - wanted.origin, wanted.direction);
    let aside = distance(position - wanted.origin, along * wanted.direction);
    let is_flat = sight.is_flat != 0u;
    return select(0u, ~bitcast<u32>(select(along, aside, is_flat)), aside < radius && (is_flat || along > 0.0));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_best(@builtin(global_invocation_id) id: vec3u) {
    let score = score_of(invocation_index(id));
    if score > 0u {
        atomicMax(&found.score, score);
    }
}

// Two kernels may round a score differently, so its last bits are left out.
@compute @workgroup_size(WORKGROUP_SIZE)
fn copy_best(@builtin(global_invocation_id) id: vec3u) {
    let index = invocation_index(id);
    let score = score_of(index);
    if score > 0u && atomicLoad(&found.score) - min(score, atomicLoad(&found.score)) < 64u && atomicAdd(&found.claims, 1u) == 0u {
        let position = bitcast<vec3u>(offered_position(index, wanted.speed) + wanted.offset);
        found.words[0] = position.x;
        found.words[1] = position.y;
        found.words[2] = position.z;
        for (var word = 0u; word < offered_layout.stride; word++) {
            found.words[3u + word] = offered_word(index, word);
        }
    }
}
