// A stable counting sort. Writes `starts`, where each key's items begin, and calls two hooks:
//   sort_key(item) -> u32       at most `key_count`, which stands for "no key" and sorts last
//   sort_place(item, slot)      once for each item, with its final place
//
// An atomic gives each item a rank among those with its key, in whatever order threads arrive.
// The items of each key are then put in order: by counting within runs of RUN, and by merging
// runs where a key has more. One invocation is one item, unless said otherwise.

struct Ticket {
    key: u32,
    // The rank. Once that is used, the merges keep the item of a slot here on alternate passes.
    rank: u32,
}

var<storage, read_write> tickets: array<Ticket>;
var<storage, read_write> arrivals: array<u32>;
// Zero between sorts.
var<storage, read_write> tallies: array<atomic<u32>>;
var<storage, read> starts: array<u32>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn tally(@builtin(global_invocation_id) id: vec3u) {
    let item = invocation_index(id);
    if item >= count {
        return;
    }
    var key = sort_key(item);
    // Each run of items has a "no key" of its own, so any number of them need no merge.
    key += select(0u, item / RUN, key == key_count);
    let rank = atomicAdd(&tallies[key], 1u);
    tickets[item] = Ticket(key, rank);
    if rank >= RUN && rank % RUN == 0u {
        atomicMax(&census.most, rank + RUN);
        atomicAdd(&census.crowded, RUN);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn scatter(@builtin(global_invocation_id) id: vec3u) {
    let item = invocation_index(id);
    if item < count {
        let ticket = tickets[item];
        arrivals[starts[ticket.key] + ticket.rank] = item;
        if ticket.rank == 0u {
            atomicStore(&tallies[ticket.key], 0u);
        }
    }
}

// The slots of all the items that have this item's key.
fn slots_of(item: u32) -> vec2u {
    let key = tickets[item].key;
    return vec2(starts[key], starts[key + 1u]);
}

// The block of `size` that holds `slot`, counted from the start of `slots`.
fn block_of(slot: u32, slots: vec2u, size: u32) -> vec2u {
    let start = slots.x + ((slot - slots.x) & ~(size - 1u));
    return vec2(start, start + min(size, slots.y - start));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn order_runs(@builtin(global_invocation_id) id: vec3u) {
    let slot = invocation_index(id);
    if slot >= count {
        return;
    }
    let item = arrivals[slot];
    let slots = slots_of(item);
    let run = block_of(slot, slots, RUN);
    var place = run.x;
    for (var other = run.x; other < run.y; other++) {
        place += u32(arrivals[other] < item);
    }
    if slots.y - slots.x <= RUN {
        sort_place(item, place);
    } else {
        tickets[place].rank = item;
    }
}

struct Merge {
    run: u32,
    // The length of the runs that it makes.
    merged: u32,
    from_tickets: u32,
}
var<uniform> merge: Merge;

fn merge_input(slot: u32) -> u32 {
    if merge.from_tickets != 0u {
        return tickets[slot].rank;
    }
    return arrivals[slot];
}

fn count_below(item: u32, run: vec2u) -> u32 {
    var range = run;
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2(range.x, middle), vec2(middle + 1u, range.y), merge_input(middle) < item);
    }
    return range.x - run.x;
}

fn merge_slot(slot: u32) {
    // A slot that is already placed holds some stale item, whose key is not crowded or not here.
    let item = merge_input(slot);
    let slots = slots_of(item);
    if slot < slots.x || slot >= slots.y || slots.y - slots.x <= merge.run {
        return;
    }
    let block = block_of(slot, slots, merge.merged);
    var place = block.x;
    for (var start = block.x; start < block.y; start += merge.run) {
        place += count_below(item, vec2(start, min(start + merge.run, block.y)));
    }
    if all(block == slots) {
        sort_place(item, place);
    } else if merge.from_tickets != 0u {
        arrivals[place] = item;
    } else {
        tickets[place].rank = item;
    }
}

// One invocation is several slots, which keeps the usual case, with nothing to do, cheap.
@compute @workgroup_size(WORKGROUP_SIZE)
fn merge_runs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if last_census.most <= merge.run {
        return;
    }
    let first = workgroup_index(group) * ITEMS_PER_INVOCATION * WORKGROUP_SIZE;
    let end = min(first + ITEMS_PER_INVOCATION * WORKGROUP_SIZE, count);
    for (var slot = first + lane; slot < end; slot += WORKGROUP_SIZE) {
        merge_slot(slot);
    }
}
