// One step of one cell. Its low half is its level and its high half the level before, in 256ths.

const HIGHEST = 255 * 256;

fn level(dx: i32, dy: i32) -> i32 {
    return i32(neighbor(dx, dy) & 0xffffu);
}

fn next(me: u32) -> u32 {
    let around = level(-1, -1) + level(0, -1) + level(1, -1) + level(-1, 0) + level(1, 0) + level(-1, 1) + level(0, 1) + level(1, 1);
    // Rounded down to a whole level.
    let mean = (around >> 11u) << 8u;
    let swung = clamp(level(0, 0) + mean - i32(me >> 16u), 0, HIGHEST);
    return u32(select(select(swung, HIGHEST, mean == 0), 0, mean == HIGHEST)) | (me << 16u);
}
