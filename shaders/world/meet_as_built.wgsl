// A neighbour from `POOL`, where nothing has written that since its grid was built.

fn neighbor_now(built: POOL_Packed, link: Link) -> POOL_Packed { return built; }
fn link_now(other: POOL_Packed, link: Link) -> Link { return link; }
