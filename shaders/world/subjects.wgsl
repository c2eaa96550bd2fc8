// A kernel's own pool as the subjects of a traversal of another pool's grid, `GRID`.

alias Subject = storage_Packed;

var<uniform> subject_count: u32;

fn subject_at(slot: u32) -> Subject { return RECORDS[slot]; }
fn subject_index(me: Subject, slot: u32) -> u32 { return slot; }
fn subject_position(me: Subject) -> GRID_Position { return storage_unpack(me).FIELD; }

fn subject_has_place(me: Subject) -> bool {
    return !storage_has_flag(me, ENTITY_DISABLED) && GRID_is_finite(subject_position(me));
}
