// A kernel's own entity's links in the pool `THIS`, and the entities at their other ends.

var<storage, read> THIS_starts: array<u32>;
var<storage, read> THIS_adjacent: array<vec2u>;

fn THIS_indices(number: u32) -> vec2u { return THIS_adjacent[THIS_starts[my_index] + number]; }

fn THIS_count() -> u32 { return THIS_starts[my_index + 1u] - THIS_starts[my_index]; }
fn THIS_at(number: u32) -> THIS_Entity { return THIS_unpack(THIS_records[THIS_indices(number).x]); }
fn THIS_handle(number: u32) -> Handle { return THIS_handle_of(THIS_records[THIS_indices(number).x]); }
fn THIS_other(number: u32) -> THIS_far_Entity { return THIS_far_unpack(THIS_far_records[THIS_indices(number).y]); }
fn THIS_other_handle(number: u32) -> Handle { return THIS_far_handle_of(THIS_far_records[THIS_indices(number).y]); }

fn THIS_break(number: u32) {
    if number < THIS_count() {
        atomicOr(&scratch[channel_word(SLOT) + THIS_indices(number).x], ENTITY_DYING);
    }
}
