// The records of the grid `THIS` as the subjects of a traversal.

alias Subject = THIS_Record;

var<uniform> subject_count: u32;

fn subject_at(slot: u32) -> Subject { return THIS_record(slot); }
fn subject_index(me: Subject, slot: u32) -> u32 { return THIS_index_of(me, slot); }
fn subject_position(me: Subject) -> THIS_Position { return THIS_position_of(me); }
fn subject_has_place(me: Subject) -> bool { return THIS_has_place(me); }
