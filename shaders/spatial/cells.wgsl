// The geometry of a grid's cells, shared by all grids in a shader. Reads and writes nothing.

// A position in units of cells, and how far rounding may have moved it.
struct CellPlace {
    cell: vec3i,
    within: vec3f,
    slack: vec3f,
}

// A walk over the cells near a place, one row at a time. Users read only `start` and `end`.
struct CellSearch {
    start: u32,
    end: u32,
    place: CellPlace,
    reach_squared: f32,
    // The block of cells to visit, and the cursor in it, relative to the place's cell.
    low: vec3i,
    high: vec3i,
    next: vec3i,
    row_high: i32,
    // Where in its row the last span began.
    span_low: i32,
    // 1 on an axis where cells out of reach may be skipped, 0 where all are visited.
    trim: vec3f,
}

// Whether `next` has no more spans to give.
fn cell_search_is_done(search: CellSearch) -> bool {
    let last_row = all(search.next.yz == search.high.yz) && search.next.x > search.row_high;
    return last_row || search.next.z > search.high.z;
}

fn widen2(vector: vec2f) -> vec3f { return vec3(vector, 0.0); }
fn widen3(vector: vec3f) -> vec3f { return vector; }
fn narrow2(vector: vec3f) -> vec2f { return vector.xy; }
fn narrow3(vector: vec3f) -> vec3f { return vector; }
