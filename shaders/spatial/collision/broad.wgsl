// Finds the pairs of bounds that overlap, between the set `subjects` and the set `near`.
// One invocation is one subject. A pair is found from its smaller sphere, whose search of the
// larger one's level is never more than a few cells wide.
//
// With `FILLS` it reads where each subject's pairs start and writes them; otherwise it writes how
// many there are.

struct RoundState {
    next: u32,
}

var<uniform> broad: BroadPass;
var<storage, read_write> pair_starts: array<u32>;
var<storage, read_write> pairs: array<vec2u>;
// The pairs that each pass finds.
var<storage, read> pair_totals: vec2u;

var<private> my_slot: u32;
var<private> me: ColliderBound;
var<private> level: ColliderLevel;
var<private> first_slot: u32;
var<private> span_search: CellSearch;
var<private> found: RoundState;

fn visit_span(search: CellSearch) -> vec2u {
    span_search = search;
    return vec2(clamp(first_slot, search.start, search.end), search.end);
}

// Cells on the two sides of a seam may share buckets, so a record can be in two spans of a search.
fn span_holds(other: ColliderBound) -> bool {
    let period = near_grid.shape.cells_per_period;
    var last = span_search.place.cell + span_search.next - vec3(1, 0, 0);
    last += period * (vec3i(last < vec3(0)) - vec3i(last >= period));
    let back = (vec3u(last) - unpack_cell(other.cell)) & vec3(0xfffffu);
    return back.x < u32(span_search.next.x - span_search.span_low) && all(back.yz == vec2(0u));
}

fn visit_candidate(slot: u32) {
    let other = near_record(slot);
    let radii = abs(vec2(me.radius, other.radius));
    let delta = near_delta(near_position_of(me), near_position_of(other));
    let reach = radii.x + radii.y;
    let in_level = (radii.y > level.above) & (radii.y <= level.largest);
    let is_mine = SAME_SET | (radii.x < radii.y) | ((radii.x == radii.y) & (broad.is_reversed == 0u));
    let layers = me.layers & ((other.layers >> 16u) | (other.layers << 16u));
    let may_touch = ((layers & 0xffffu) != 0u) & (layers > 0xffffu) & (max(me.radius, other.radius) > 0.0);
    if (dot(delta, delta) <= reach * reach) & in_level & is_mine & may_touch & (!near_PERIODIC || span_holds(other)) {
        if FILLS && found.next < arrayLength(&pairs) {
            let pair = vec2(me.index, other.index);
            pairs[found.next] = select(pair, pair.yx, select(broad.is_reversed != 0u, pair.x > pair.y, SAME_SET));
        }
        found.next++;
    }
}

fn search_levels() {
    for (var number = 0u; number < near_levels.count && near_levels.levels[number].largest >= abs(me.radius); number++) {
        level = near_levels.levels[number];
        let is_own_level = SAME_SET && abs(me.radius) > level.above;
        first_slot = select(0u, my_slot + 1u, is_own_level);
        near_enter(number);
        // Points never touch each other, however many are in one place.
        if me.radius > 0.0 || level.has_solids != 0u {
            walk_cells(near_search_place(near_locate(near_position_of(me)), abs(me.radius) + level.largest));
        }
        if is_own_level {
            break;
        }
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn find_pairs(@builtin(global_invocation_id) id: vec3u) {
    my_slot = round_subject(id);
    if my_slot >= min(round_work.end, subjects_levels.colliders) || !round_is_due(my_slot) {
        return;
    }
    me = subjects_record(my_slot);
    var searches = my_slot < subjects_starts[subjects_levels.buckets];
    if FILLS {
        // `pairs` holds a piece of all the pairs. Those before it wrap round to past its end.
        let before = select(0u, pair_totals.x, broad.is_reversed != 0u);
        let row = vec2(pair_starts[my_slot], pair_starts[my_slot + 1u]) + before;
        found.next = row.x - broad.first_pair;
        searches = row.y > max(row.x, broad.first_pair) && max(row.x, broad.first_pair) - broad.first_pair < arrayLength(&pairs);
    }
    if round_resumes() {
        found = round_restore(my_slot);
    }
    if searches {
        search_levels();
    }
    if round_is_last(my_slot, found) && !FILLS {
        pair_starts[my_slot] = found.next;
    }
    round_end();
}
