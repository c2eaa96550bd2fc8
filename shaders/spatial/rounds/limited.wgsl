// For drivers that silently end an invocation's loops: each dispatch is a round that tests a
// bounded part of every subject's candidates. Reads and writes the `RoundState` between rounds.

// Four subjects share one, so that a state's alignment wastes nothing.
struct RoundEntry {
    // Zero if the subject is not waiting for a round. Otherwise 1, and its `round_marks`.
    waiting: array<u32, 4>,
    states: array<RoundState, 4>,
}

struct RoundSpill {
    unfinished: atomic<u32>,
    cut_short: atomic<u32>,
    entries: array<RoundEntry>,
}

var<storage, read_write> round_spill: RoundSpill;
var<private> round_seen: u32;

fn round_resumes() -> bool {
    return round_work.skip > 0u;
}

fn round_is_due(subject: u32) -> bool {
    return !round_resumes() || round_spill.entries[subject / 4u].waiting[subject % 4u] != 0u;
}

fn round_restore(subject: u32) -> RoundState {
    let entry = &round_spill.entries[subject / 4u];
    round_marks = entry.waiting[subject % 4u] & ~1u;
    entry.waiting[subject % 4u] = 0u;
    return entry.states[subject % 4u];
}

// The part of the subject's next span that belongs to this round.
fn round_clip(span: vec2u) -> vec2u {
    let before = round_seen;
    round_seen += span.y - span.x;
    let wanted = round_work.skip + vec2(0u, round_work.budget);
    return span.x + clamp(wanted, vec2(before), vec2(round_seen)) - before;
}

// Whether the subject's search has ended. If it goes on, its state is kept.
fn round_is_last(subject: u32, state: RoundState) -> bool {
    if round_seen > round_work.skip + round_work.budget {
        round_spill.entries[subject / 4u].waiting[subject % 4u] = round_marks | 1u;
        round_spill.entries[subject / 4u].states[subject % 4u] = state;
        atomicStore(&round_spill.unfinished, ~0u);
        atomicAdd(&round_spill.cut_short, round_work.is_final);
        return false;
    }
    return true;
}

// Once the driver's allowance is spent, every loop ends after one turn.
fn round_end() {
    var turns = 0u;
    while turns < round_work.two {
        turns++;
    }
    if turns != 2u {
        atomicAdd(&round_spill.cut_short, 1u);
    }
}
