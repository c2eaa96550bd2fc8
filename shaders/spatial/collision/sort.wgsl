// Counting-sort hooks that read colliders, and write their bounds in order of their cells.

var<storage, read> colliders: array<Collider>;
var<storage, read_write> unsorted: array<ColliderBound>;

fn fold_layers(layers: u32) -> u32 {
    return (layers | (layers >> 16u)) & 0xffffu;
}

fn sort_key(item: u32) -> u32 {
    let collider = colliders[item];
    let bound = bounding_sphere(collider);
    let is_absent = collider_is_absent(collider);
    let is_finite = collider_is_finite(collider, bound);
    if !is_absent && !is_finite {
        atomicAdd(&census.flagged, 1u);
    }
    let level = grid_level_of(bound.w);
    grid_enter(level);
    // The level is decided here alone, so the radius is made to agree with it.
    let radius = min(bound.w, grid_levels.levels[level].largest);
    let layers = fold_layers(collider.layers) | (fold_layers(collider.mask) << 16u);
    var record = ColliderBound(bound.xyz, select(radius, -radius, collider.radius == 0.0), layers, item, vec2(0u));
    let cell = grid_locate(grid_position_of(record)).cell;
    record.cell = pack_cell(cell);
    unsorted[item] = record;
    return select(grid_bucket(cell), key_count, is_absent || !is_finite);
}

fn sort_place(item: u32, slot: u32) {
    sorted_store(slot, unsorted[item]);
}
