// The entity that a collider of the set `THIS` belongs to.

fn THIS_handle(index: u32) -> Handle {
    let owner = THIS_collider(index).owner;
    return Handle(owner.x, owner.y);
}
