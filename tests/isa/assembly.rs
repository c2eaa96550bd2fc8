//! Reading loops from RADV's assembly, which has an instruction or a label on each line.

/// The instructions of a loop that has no loop in it.
#[derive(Clone, Copy)]
pub struct Loop {
    pub instructions: usize,
    /// Those that a turn runs if it takes every branch that skips a part of it.
    pub shortest_turn: usize,
}

/// The longest such loop. In a search, that is the one over candidates.
pub fn longest_inner_loop(assembly: &str) -> Option<Loop> {
    let (mut labels, mut instructions) = (Vec::new(), Vec::new());
    for line in assembly.lines() {
        let code = line.split(';').next().unwrap_or_default().trim();
        match code.strip_suffix(':') {
            Some(label) => labels.push((label, instructions.len())),
            None if !code.is_empty() => instructions.push(code),
            None => {}
        }
    }
    let target = |at: usize| {
        let (_, operand) = instructions[at].split_once(' ')?;
        labels.iter().find(|(label, _)| *label == operand).map(|&(_, target)| target)
    };
    // Otherwise a new format would look like a kernel without loops, which is within any budget.
    let is_understood = |at: usize| !instructions[at].contains("branch") || target(at).is_some();
    assert!((0..instructions.len()).all(is_understood), "a branch has no label:\n{assembly}");

    let loops: Vec<_> = (0..instructions.len())
        .filter_map(|last| target(last).filter(|&first| first <= last).map(|first| (first, last)))
        .collect();
    let (first, last) = (loops.iter().copied())
        .filter(|&(first, last)| loops.iter().all(|other| other.0 <= first || other.1 > last))
        .max_by_key(|(first, last)| last - first)?;

    let next = |&at: &usize| {
        (at < last).then(|| target(at).filter(|&to| at < to && to <= last).unwrap_or(at + 1))
    };
    let shortest_turn = std::iter::successors(Some(first), next).count();
    Some(Loop { instructions: last + 1 - first, shortest_turn })
}
