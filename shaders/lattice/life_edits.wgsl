// What the host does to one band of Life between generations.

var<uniform> edit: LifeEdit;
var<storage, read_write> cells: array<atomic<u32>>;

// The row in the band, and the word in the row.
fn word_of(index: u32) -> vec2u {
    return vec2(index / edit.words, index % edit.words);
}

fn place_of(word: vec2u, plane: u32) -> u32 {
    return (word.x * edit.planes + plane) * edit.words + word.y;
}

// Sets the first plane, and clears the others.
fn set_alive(word: vec2u, alive: u32) {
    for (var plane = 0u; plane < edit.planes; plane++) {
        atomicStore(&cells[place_of(word, plane)], select(0u, alive, plane == 0u));
    }
}

var<uniform> soup: LifeSoup;

// One invocation is one word.
@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let word = word_of(invocation_index(id));
    if word.x >= edit.rows {
        return;
    }
    var alive = 0u;
    for (var pair = 0u; pair < 16u; pair++) {
        let draws = threefry(soup.random_key, vec2(16u * word.y + pair, edit.first_row + word.x)) >> vec2(1u);
        alive |= dot(vec2u(draws < vec2(soup.threshold)), vec2(1u, 2u)) << (2u * pair);
    }
    set_alive(word, alive & (~0u >> (max(32u * word.y + 32u, soup.width) - soup.width)));
}

// A word's place, which of its bits to replace, and with what.
var<storage, read> patches: array<vec3u>;
var<uniform> patch_count: u32;

// One invocation is one patch. Two may share a word, but never a bit.
@compute @workgroup_size(WORKGROUP_SIZE)
fn apply_patches(@builtin(global_invocation_id) id: vec3u) {
    if invocation_index(id) < patch_count {
        let it = patches[invocation_index(id)];
        atomicAnd(&cells[it.x], ~it.y);
        atomicOr(&cells[it.x], it.z);
    }
}

var<uniform> old: LifeEdit;
var<storage, read> old_cells: array<u32>;

// One invocation is one word of a band of another board, whose rows this band may share.
@compute @workgroup_size(WORKGROUP_SIZE)
fn take_live_cells(@builtin(global_invocation_id) id: vec3u) {
    let word = word_of(invocation_index(id));
    let row = old.first_row + word.x - edit.first_row;
    if word.x >= old.rows || row >= edit.rows {
        return;
    }
    var alive = ~0u;
    for (var plane = 0u; plane < old.planes; plane++) {
        alive &= old_cells[(word.x * old.planes + plane) * old.words + word.y] ^ select(~0u, 0u, plane == 0u);
    }
    set_alive(vec2(row, word.y), alive);
}

var<storage, read> counted: array<u32>;
var<storage, read_write> row_counts: array<atomic<u32>>;

// One invocation is up to 16 words of a row, spread so that neighbours read neighbouring words.
@compute @workgroup_size(WORKGROUP_SIZE)
fn count_rows(@builtin(global_invocation_id) id: vec3u) {
    let lanes = divide_up(edit.words, 16u);
    let row = invocation_index(id) / lanes;
    if row >= edit.rows {
        return;
    }
    var count = 0u;
    for (var word = invocation_index(id) % lanes; word < edit.words; word += lanes) {
        var occupied = 0u;
        for (var plane = 0u; plane < edit.planes; plane++) {
            occupied |= counted[place_of(vec2(row, word), plane)];
        }
        count += countOneBits(occupied);
    }
    atomicAdd(&row_counts[edit.first_row + row], count);
}
