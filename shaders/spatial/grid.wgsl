// Searching the grid `THIS` from any kernel. Reads its cell starts and its sorted records.
//
//     var search = THIS_search(position);
//     while THIS_next(&search) {
//         for (var slot = search.start; slot < search.end; slot++) {
//             let delta = THIS_delta(position, THIS_position(slot));
//             if dot(delta, delta) < THIS_radius_squared() { … }
//         }
//     }

var<storage, read> THIS_starts: array<u32>;

fn THIS_count() -> u32 { return THIS_grid.count; }
fn THIS_radius() -> f32 { return THIS_grid.shape.radius; }
fn THIS_radius_squared() -> f32 { return THIS_grid.shape.radius * THIS_grid.shape.radius; }
fn THIS_record(slot: u32) -> THIS_Record { return THIS_records_load(slot); }
fn THIS_position(slot: u32) -> THIS_Position { return THIS_position_of(THIS_records_load(slot)); }
fn THIS_index(slot: u32) -> u32 { return THIS_index_of(THIS_records_load(slot), slot); }

// Records without a place come after these.
fn THIS_placed_count() -> u32 { return THIS_starts[THIS_grid.buckets]; }

// The slots of the bucket that holds a cell. The cell may lie past a periodic seam.
fn THIS_cell_slots(cell: vec3i) -> vec2u {
    let period = max(THIS_grid.shape.cells_per_period, vec3(1));
    let wrapped = vec3i(vec3u(cell + period) % vec3u(period));
    let bucket = THIS_bucket(select(cell, wrapped, vec3(THIS_PERIODIC) & (THIS_grid.shape.cells_per_period > vec3(0))));
    return vec2(THIS_starts[bucket], THIS_starts[bucket + 1u]);
}

// Every record within the grid's radius is met once, among others that are further away.
fn THIS_search(position: THIS_Position) -> CellSearch {
    var search = THIS_search_place(THIS_locate(position), THIS_grid.shape.radius + THIS_grid.shape.skin);
    search.high.z = select(search.low.z - 1, search.high.z, THIS_is_finite(position));
    return search;
}

fn THIS_search_place(place: CellPlace, radius: f32) -> CellSearch {
    let reach = radius * (1.0 + 0x1p-19f);
    let cells = min(reach * THIS_grid.shape.inverse_width + place.slack, vec3(0x1p29f));
    let first = THIS_grid.shape.first_cell - place.cell;
    let last = THIS_grid.shape.last_cell - place.cell;
    var low = vec3i(floor(place.within - cells));
    var high = vec3i(floor(place.within + cells));
    var wraps = vec3(false);
    var whole = vec3(false);
    if THIS_PERIODIC {
        // On a short axis the block could meet itself, so there it is the whole axis.
        let periodic = THIS_grid.shape.cells_per_period > vec3(0);
        let widest = 2.0 * ceil(reach * THIS_grid.shape.inverse_width + 0.5) + 1.0;
        whole = periodic & (widest > vec3f(THIS_grid.shape.cells_per_period));
        wraps = periodic & !whole;
    }
    low = select(select(max(low, first), low, wraps), first, whole);
    high = select(select(min(high, last), high, wraps), last, whole);
    // A sphere is no sphere along skewed axes, so their rows are not trimmed.
    let before_first_row = vec3(1, low.y - 1, low.z);
    return CellSearch(0u, 0u, place, reach * reach, low, high, before_first_row, 0, 0, vec3f(!whole & vec3(!THIS_SKEWED)));
}

// Moves to the next row, and cuts it down to the chord that the sphere makes in it.
fn THIS_next_row(search: ptr<function, CellSearch>) {
    let turn = search.next.y == search.high.y;
    let row = vec2(select(search.next.y + 1, search.low.y, turn), search.next.z + i32(turn));
    let place = search.place;
    let apart = max(vec2f(row) - place.within.yz, place.within.yz - vec2f(row) - 1.0);
    let gap = max(apart - place.slack.yz, vec2(0.0)) * THIS_grid.shape.width.yz * search.trim.yz;
    let left = search.reach_squared - dot(gap, gap);

    var chord = sqrt(max(left, 0.0)) * THIS_grid.shape.inverse_width.x + place.slack.x;
    chord = select(0x1p29f, min(chord, 0x1p29f), search.trim.x != 0.0);
    let low = max(search.low.x, i32(floor(place.within.x - chord)));
    let high = min(search.high.x, i32(floor(place.within.x + chord)));
    search.next = vec3(low, row);
    search.row_high = select(low - 1, high, left >= 0.0);
}

// Sets `start` and `end` to the next span of slots, which may be empty. False when all are done.
// A row is one span, unless it crosses a periodic seam or the end of a hash table.
fn THIS_next(search: ptr<function, CellSearch>) -> bool {
    if search.next.x > search.row_high {
        THIS_next_row(search);
    }
    var cell = search.place.cell + search.next;
    var cells = search.row_high + 1 - search.next.x;
    if THIS_PERIODIC {
        let period = THIS_grid.shape.cells_per_period;
        cell += period * (vec3i(cell < vec3(0)) - vec3i(cell >= period));
        cells = select(cells, min(cells, period.x - cell.x), period.x > 0);
    }
    let bucket = min(THIS_bucket(cell), THIS_grid.buckets - 1u);
    let buckets = min(u32(cells), THIS_grid.buckets - bucket);
    search.start = THIS_starts[bucket];
    search.end = THIS_starts[bucket + buckets];
    search.span_low = search.next.x;
    search.next.x += i32(buckets);
    return search.next.z <= search.high.z;
}
