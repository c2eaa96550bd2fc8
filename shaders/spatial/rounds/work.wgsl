// What one dispatch of a long search is to do: one `slice` of the subjects from `first` to `end`,
// and of their candidates, `budget` after the first `skip`.

var<uniform> round_work: RoundWork;
// Flags of the subject's own that last from round to round. Bit 0 is taken.
var<private> round_marks: u32;

// Slices take workgroups in turn, so each has its share of a crowded cell.
fn round_workgroup(launched: u32) -> u32 {
    return launched * round_work.slices + round_work.slice;
}

fn round_subject(id: vec3u) -> u32 {
    let launched = invocation_index(id);
    return round_work.first + round_workgroup(launched / WORKGROUP_SIZE) * WORKGROUP_SIZE + launched % WORKGROUP_SIZE;
}
