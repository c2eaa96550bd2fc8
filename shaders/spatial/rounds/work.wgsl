// What one dispatch of a long search is to do: the subjects from `first` to `end`, and of their
// candidates, `budget` after the first `skip`.

var<uniform> round_work: RoundWork;
// Flags of the subject's own that last from round to round. Bit 0 is taken.
var<private> round_marks: u32;
