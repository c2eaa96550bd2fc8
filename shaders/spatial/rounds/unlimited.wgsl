// For drivers that let a loop run as long as it needs: all of a search is one round.

fn round_resumes() -> bool { return false; }
fn round_is_due(subject: u32) -> bool { return true; }
fn round_restore(subject: u32) -> RoundState { return RoundState(); }
fn round_clip(span: vec2u) -> vec2u { return span; }
fn round_is_last(subject: u32, state: RoundState) -> bool { return true; }
fn round_end() {}
