// How the grid `THIS` treats positions that are a cell and a fraction of it. Reads its shape.

alias THIS_Position = PrecisePoint;

// From `a` to the nearest image of `b`.
fn THIS_delta(a: THIS_Position, b: THIS_Position) -> THIS_Vector {
    var cells = b.cell - a.cell;
    let fraction = b.within - a.within;
    if THIS_PERIODIC {
        let periods = round((vec3f(cells) + fraction) * THIS_grid.shape.width * THIS_grid.shape.inverse_period);
        cells -= vec3i(periods) * THIS_grid.shape.cells_per_period;
    }
    return NARROW((vec3f(cells) + fraction) * THIS_grid.shape.width);
}

fn THIS_is_finite(position: THIS_Position) -> bool {
    return all_finite(position.within);
}

fn THIS_locate(position: THIS_Position) -> CellPlace {
    let cell = clamp(position.cell, THIS_grid.shape.first_cell, THIS_grid.shape.last_cell);
    let within = saturate(position.within + vec3f(position.cell - cell));
    return CellPlace(cell, within, THIS_grid.shape.slack);
}
