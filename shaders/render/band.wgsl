// One band of a board's rows as a rectangle. `band_color` says what its cells look like.

var<uniform> band: DrawnBand;

struct BandPoint {
    @builtin(position) clip: vec4f,
    // In cells, from the band's top left.
    @location(0) at: vec2f,
}

fn band_size() -> vec2i {
    return vec2i(vec2(band.board.x, band.rows));
}

// The first cell and the number of cells, at least one, in a box around a place in the band.
fn band_window(at: vec2f, width: vec2f) -> vec4i {
    let cells = clamp(vec2i(round(width)), vec2(1), band_size());
    return vec4(clamp(vec2i(floor(at - vec2f(cells) / 2.0 + 0.5)), vec2(0), band_size() - cells), cells);
}

@vertex
fn place_band(@builtin(vertex_index) vertex: u32) -> BandPoint {
    let at = (quad_corner(vertex) + 1.0) / 2.0 * vec2f(band_size());
    let place = (at + vec2(0.0, f32(band.first_row)) - vec2f(band.board) / 2.0) * vec2(1.0, -1.0);
    return BandPoint(sight.clip_from_world * vec4(place, 0.0, 1.0), at);
}

@fragment
fn paint_band(point: BandPoint) -> @location(0) vec4f {
    return band_color(point.at, fwidth(point.at));
}
