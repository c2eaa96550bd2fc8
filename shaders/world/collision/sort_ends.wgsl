// Counting-sort hooks that read contacts, and write each end under the entity that it belongs to.

var<storage, read> contacts: array<Contact>;
var<storage, read_write> touches: array<Touch>;

// The contact as seen from the end `item`, which is then `a`.
fn end_of_contact(item: u32) -> Contact {
    let both = TAKES_A && TAKES_B;
    let it = contacts[item >> u32(both)];
    if select(TAKES_B, item % 2u == 1u, both) {
        return Contact(-it.normal, it.depth, it.b, it.a, it.owner_b, it.owner_a, it.time);
    }
    return it;
}

fn sort_key(item: u32) -> u32 {
    return end_of_contact(item).a;
}

fn sort_place(item: u32, slot: u32) {
    let it = end_of_contact(item);
    touches[slot] = Touch(it.normal, it.depth, Handle(it.owner_b.x, it.owner_b.y), it.time);
}
