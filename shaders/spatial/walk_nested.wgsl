// Hands each candidate of a search of the grid `GRID` to `visit_candidate`, a row at a time.

fn walk_cells(begun: CellSearch) {
    var search = begun;
    while GRID_next(&search) {
        let part = round_clip(visit_span(search));
        for (var slot = part.x; slot < part.y; slot++) {
            visit_candidate(slot);
        }
    }
}
