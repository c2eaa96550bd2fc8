// A neighbour that was found among the records of the build, as it is now in the grid `GRID`.

fn neighbor_now(built: POOL_Packed, link: Link) -> POOL_Packed { return GRID_record(link.other_slot); }

fn link_now(other: POOL_Packed, link: Link) -> Link {
    let delta = GRID_delta(storage_unpack(my_record).FIELD, GRID_position_of(other));
    return Link(link.slot, link.other_slot, delta, dot(delta, delta));
}
