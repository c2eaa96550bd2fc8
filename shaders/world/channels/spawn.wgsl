// A kernel's name for births into `POOL`.

fn THIS(entity: POOL_Entity) { POOL_give_birth(entity); }
