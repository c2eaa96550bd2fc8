// Life's cells, or their density where a pixel has several. Reads one band of a board.

// Of a larger box than this on a side, only some rows and words are counted.
const MOST_COUNTED = 64;

var<storage, read> band_cells: array<u32>;

fn plane_word(row: i32, plane: u32, word: i32) -> u32 {
    return band_cells[(u32(row) * band.planes + plane) * divide_up(band.board.x, 32u) + u32(word)];
}

// The share of a window's cells that are not dead.
fn density(window: vec4i) -> f32 {
    let stride = (window.zw + MOST_COUNTED - 1) / MOST_COUNTED;
    let end = window.xy + window.zw;
    var counts = vec2(0u);
    for (var row = window.y; row < end.y; row += stride.y) {
        for (var word = window.x / 32; 32 * word < end.x; word += stride.x) {
            let mask = (~0u << u32(max(window.x - 32 * word, 0))) & (~0u >> u32(max(32 * word + 32 - end.x, 0)));
            var cells = 0u;
            for (var plane = 0u; plane < band.planes; plane++) {
                cells |= plane_word(row, plane, word);
            }
            counts += countOneBits(vec2(cells & mask, mask));
        }
    }
    return f32(counts.x) / f32(counts.y);
}

fn state_of(cell: vec2i) -> u32 {
    var state = 0u;
    for (var plane = 0u; plane < band.planes; plane++) {
        state |= ((plane_word(cell.y, plane, cell.x / 32) >> u32(cell.x % 32)) & 1u) << plane;
    }
    return state;
}

fn band_color(at: vec2f, cells_in_pixel: vec2f) -> vec4f {
    let window = band_window(at, cells_in_pixel);
    let own = density(window);
    if own == 0.0 {
        return vec4(0.0);
    }
    // Settled patterns are sparse and so blue, and the places where much goes on are warm.
    let crowding = density(band_window(at, max(cells_in_pixel, vec2(9.0))));
    var color = vec4(spectrum(2.3 * crowding), mix(0.3, 1.0, sqrt(own)));
    if all(window.zw == vec2(1)) {
        color.a *= 1.0 - 0.9 * f32(state_of(window.xy) - 1u) / f32(band.states - 1u);
    }
    // Large cells are rounded squares.
    let pixels = 1.0 / cells_in_pixel.x;
    let outside = length(max(abs(fract(at) - 0.5) - 0.24, vec2(0.0))) - 0.21;
    color.a *= mix(1.0, saturate(0.5 - outside * pixels), saturate(pixels / 2.0 - 2.0));
    return premultiplied(color);
}
