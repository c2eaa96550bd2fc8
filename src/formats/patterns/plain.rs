//! Patterns that are pictures (plaintext and Life 1.05) or lists of cells (Life 1.06).

use std::io::{self, Write};

use glam::I64Vec2;

use super::{Canvas, Notes, lines, parse_pair, rule_in};
use crate::lattice::Cells;

/// Life 1.05's lines start with `#`, and plaintext's comments with `!`.
pub(super) fn read_picture(text: &str, canvas: &mut impl Canvas) -> Result<Notes, String> {
    let (mut notes, mut at, mut frame, mut has_begun) =
        (Notes::default(), I64Vec2::ZERO, [0; 2], false);
    // An empty line is a row of plaintext, but Golly skips one in Life 1.05.
    let is_1_05 =
        text.trim_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("#life"))
            || lines(text).any(|(_, line)| line.starts_with("#P"));
    for (number, line) in lines(text).map(|(number, line)| (number, line.trim_end())) {
        if let Some(rule) = rule_in(line).or(line.strip_prefix("!Rule:")) {
            notes.rule = Some((rule.trim().to_owned(), number));
        } else if let Some(corner) = line.strip_prefix("#P") {
            at = parse_pair(corner)
                .or(corner.is_empty().then_some(I64Vec2::ZERO))
                .ok_or_else(|| format!("line {number}: #P needs two whole numbers"))?;
            (notes.origin, has_begun) = (Some(I64Vec2::ZERO), true);
        } else if let Some(cell) = parse_pair(line).filter(|_| is_1_05) {
            canvas.paint(cell, 1, 1);
            notes.origin = Some(I64Vec2::ZERO);
        } else if !line.starts_with(['#', '!']) && (has_begun && !is_1_05 || !line.is_empty()) {
            for (x, cell) in (0..).zip(line.chars()) {
                match cell {
                    '.' | ' ' => {}
                    'O' | 'o' | '*' | 'X' => canvas.paint(at + I64Vec2::new(x, 0), 1, 1),
                    _ => {
                        return Err(format!(
                            "line {number}: {cell:?} is neither a dead cell (.) nor a live one (O or *)"
                        ));
                    }
                }
            }
            (at.y, has_begun) = (at.y + 1, true);
            if !line.is_empty() {
                frame = [frame[0].max(line.len() as u64), at.y as u64];
            }
        }
    }
    Ok(Notes { frame: notes.origin.is_none().then_some(frame), ..notes })
}

pub(super) fn read_coordinates(text: &str, canvas: &mut impl Canvas) -> Result<Notes, String> {
    let mut notes = Notes { origin: Some(I64Vec2::ZERO), ..Default::default() };
    for (number, line) in lines(text).map(|(number, line)| (number, line.trim())) {
        if let Some(rule) = rule_in(line) {
            notes.rule = Some((rule.trim().to_owned(), number));
        } else if !line.is_empty() && !line.starts_with('#') {
            canvas.paint(
                parse_pair(line).ok_or_else(|| {
                    format!("line {number}: a cell is two whole numbers, x and y")
                })?,
                1,
                1,
            );
        }
    }
    Ok(notes)
}

pub(super) fn write(file: &mut dyn Write, cells: &Cells, rule: Option<&str>) -> io::Result<()> {
    rule.map_or(Ok(()), |rule| writeln!(file, "!Rule: {rule}"))?;
    for y in 0..cells.size().y {
        let row = cells.runs(y).flat_map(|(length, state)| {
            std::iter::repeat_n(if state == 0 { b'.' } else { b'O' }, length as usize)
        });
        file.write_all(&row.chain(*b"\n").collect::<Vec<_>>())?;
    }
    Ok(())
}
