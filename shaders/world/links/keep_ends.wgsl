// A link as its kernel has left it, but between the entities that it was made for.

fn with_its_ends(me: storage_Entity) -> storage_Entity {
    var link = me;
    link.a = storage_unpack(my_record).a;
    link.b = storage_unpack(my_record).b;
    return link;
}
