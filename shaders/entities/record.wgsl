// Between the struct of the pool `THIS` and its packed record. Reads and writes nothing.
// The host fills in the words in capitals, from the struct's layout.

// The id with its flags, the key, and the key's extension.
fn THIS_tag(record: THIS_Packed) -> vec3u {
    return vec3(ID_WORD, KEY_WORD, EXTENSION_SOURCE);
}

fn THIS_tagged(untagged: THIS_Packed, tag: vec3u) -> THIS_Packed {
    var record = untagged;
    ID_WORD = tag.x;
    KEY_WORD = tag.y;
    EXTENSION_TARGET = tag.z;
    return record;
}

fn THIS_handle_of(record: THIS_Packed) -> Handle {
    return Handle(ID_WORD & ENTITY_ID_BITS, KEY_WORD);
}

fn THIS_has_flag(record: THIS_Packed, flag: u32) -> bool {
    return (ID_WORD & flag) != 0u;
}

fn THIS_pack(entity: THIS_Entity, tag: vec3u) -> THIS_Packed {
    var record: THIS_Packed;
    PACK_NUMBERS
    return THIS_tagged(record, tag);
}

fn THIS_unpack(record: THIS_Packed) -> THIS_Entity {
    var entity: THIS_Entity;
    UNPACK_NUMBERS
    return entity;
}
