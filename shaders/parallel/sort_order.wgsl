// Counting-sort hooks that read a column of keys and write which item belongs in each slot.

var<storage, read_write> order: array<u32>;

fn sort_key(item: u32) -> u32 {
    return min(source_word(item), key_count);
}

fn sort_place(item: u32, slot: u32) {
    order[slot] = item;
}
