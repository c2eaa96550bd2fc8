// A kernel's own entity's contacts in the set `THIS`.

var<storage, read> THIS_starts: array<u32>;
var<storage, read> THIS_touches: array<Touch>;

fn THIS_count() -> u32 { return THIS_starts[my_index + 1u] - THIS_starts[my_index]; }
fn THIS_at(number: u32) -> Touch { return THIS_touches[THIS_starts[my_index] + number]; }
