// Counting-sort hooks that read the ends of links, and write each under the entity that it belongs to.

var<storage, read> link_ends: array<vec2u>;
// The index of a link, and that of the entity at its other end.
var<storage, read_write> adjacent: array<vec2u>;

// The link's index, the entity at the end `item`, and the other.
fn end_of_link(item: u32) -> vec3u {
    let link = item / ENDS_IN_POOL;
    let ends = link_ends[link];
    return vec3(link, select(ends, ends.yx, FIRST_END + item % ENDS_IN_POOL == 1u));
}

fn sort_key(item: u32) -> u32 {
    return min(end_of_link(item).y, key_count);
}

fn sort_place(item: u32, slot: u32) {
    adjacent[slot] = end_of_link(item).xz;
}
