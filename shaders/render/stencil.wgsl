// The mean of a user's `color` over up to 4×4 of the cells in a pixel. Reads one band of a board.

var<storage, read> band_cells: array<CELL>;

fn band_color(at: vec2f, cells_in_pixel: vec2f) -> vec4f {
    let window = band_window(at, cells_in_pixel);
    let samples = min(window.zw, vec2(4));
    var sum = vec4(0.0);
    for (var index = 0; index < samples.x * samples.y; index++) {
        let cell = vec2u(window.xy + vec2(index % samples.x, index / samples.x) * window.zw / samples);
        sum += premultiplied(color(band_cells[cell.y * band.board.x + cell.x])); // fn color(cell: CELL) -> vec4f
    }
    return sum / f32(samples.x * samples.y);
}
