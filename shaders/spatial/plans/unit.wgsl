// One workgroup is one unit of subjects that are close together, and one invocation is at most
// one subject. Reads the units of `find_units.wgsl`.

// Cells from `low` to `high`, which may lie past a periodic seam.
struct CellBox {
    low: vec3i,
    high: vec3i,
}

struct UnitMember {
    is_subject: bool,
    // The cells that this invocation's subject searches.
    window: CellBox,
}

var<uniform> unit_count: u32;
// The first subject of each unit, and then the subjects in order of their blocks.
var<storage, read> unit_starts: array<u32>;
var<storage, read> unit_order: array<u32>;
var<workgroup> unit_windows: array<CellBox, WORKGROUP_SIZE>;
var<workgroup> unit_box: CellBox;

const NO_CELLS = CellBox(vec3(0x3fffffff), vec3(-0x3fffffff));

fn unit_join(unit: u32, lane: u32) -> UnitMember {
    let place = unit_starts[unit] + lane;
    let end = select(subject_count, unit_starts[min(unit + 1u, unit_count - 1u)], unit + 1u < unit_count);
    var member = UnitMember(false, NO_CELLS);
    if place < end {
        let slot = select(place, unit_order[select(0u, place, UNIT_MERGE > 1u)], UNIT_MERGE > 1u);
        member.is_subject = visit_is_due(slot);
        if member.is_subject {
            visit_begin(slot);
            let search = visit_search();
            if search.low.z <= search.high.z {
                member.window = CellBox(search.place.cell + search.low, search.place.cell + search.high);
            }
        }
    }
    return member;
}

// The cells that any subject of the unit searches. Call in uniform control flow.
fn unit_cells(lane: u32, window: CellBox) -> CellBox {
    unit_windows[lane] = window;
    workgroupBarrier();
    var cells = window;
    for (var other = 1u; other < WORKGROUP_SIZE && lane == 0u; other++) {
        cells = CellBox(min(cells.low, unit_windows[other].low), max(cells.high, unit_windows[other].high));
    }
    if lane == 0u {
        unit_box = cells;
    }
    return workgroupUniformLoad(&unit_box);
}

fn cell_box_size(cells: CellBox) -> vec3u {
    return vec3u(max(cells.high - cells.low + 1, vec3(0)));
}

// Cells are numbered along x, then y, then z.
fn cell_in_box(cells: CellBox, number: u32) -> vec3i {
    let size = cell_box_size(cells);
    return cells.low + vec3i(vec3(number % size.x, number / size.x % size.y, number / (size.x * size.y)));
}
