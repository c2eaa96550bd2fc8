//! Run-length encoded patterns, as Golly reads and writes them.

use std::io::{self, Write};

use glam::I64Vec2;

use super::{Canvas, FARTHEST, Notes, lines, parse_pair, rule_in};
use crate::lattice::Cells;

const LINE_LENGTH: usize = 70;

pub(super) fn read(text: &str, canvas: &mut impl Canvas) -> Result<Notes, String> {
    let (mut notes, mut states, mut cursor) = (Notes::default(), 256, Cursor::default());
    for (number, line) in lines(text) {
        let (line, at_line) = (line.trim(), |why| format!("line {number}: {why}"));
        if let Some(comment) = line.strip_prefix('#') {
            let position = comment
                .strip_prefix("CXRLE")
                .and_then(|rest| rest.split(' ').find_map(|word| word.strip_prefix("Pos=")));
            notes.origin = position.and_then(parse_pair).or(notes.origin);
            // In RLE, `#R` gives a position.
            let rule = rule_in(line).filter(|rule| {
                parse_pair(rule).is_none() && (comment.starts_with('r') || rule.contains('/'))
            });
            notes.rule = rule.map(|rule| (rule.to_owned(), number)).or(notes.rule);
        } else if line
            .strip_prefix(['x', 'X'])
            .is_some_and(|rest| rest.trim_start().starts_with('='))
        {
            read_header(line, number, &mut notes).ok_or_else(|| {
                at_line("the header is not of the form x = 3, y = 3, rule = B3/S23".to_owned())
            })?;
            states = notes.states();
        } else if cursor.read_line(line, states, canvas).map_err(at_line)? {
            break;
        }
    }
    Ok(notes)
}

fn read_header(line: &str, number: usize, notes: &mut Notes) -> Option<()> {
    let (sizes, rule) = line.split_at(line.to_ascii_lowercase().find("rule").unwrap_or(line.len()));
    let mut sizes =
        sizes.split(['=', ',', ' ', '\t']).filter(|word| !word.is_empty()).skip(1).step_by(2);
    // A size that is too large to be a number is only too large.
    let mut size = || {
        sizes
            .next()
            .filter(|size| size.bytes().all(|byte| byte.is_ascii_digit()))
            .map(|size| size.parse().unwrap_or(u64::MAX))
    };
    notes.frame = Some([size()?, size()?]);
    if !rule.is_empty() {
        notes.rule =
            Some((rule.split_once('=')?.1.trim().trim_end_matches(',').to_owned(), number));
    }
    Some(())
}

/// What lasts from line to line.
#[derive(Default)]
struct Cursor {
    at: I64Vec2,
    count: i64,
}

impl Cursor {
    /// Returns whether the pattern has ended.
    fn read_line(
        &mut self,
        line: &str,
        states: u16,
        canvas: &mut impl Canvas,
    ) -> Result<bool, String> {
        let mut bytes = line.bytes().enumerate().peekable();
        while let Some((index, byte)) = bytes.next() {
            let state = match byte {
                b'0'..=b'9' => {
                    self.count = (self.count.min(FARTHEST / 10) * 10) + i64::from(byte - b'0');
                    continue;
                }
                b'b' | b'.' | b'$' => 0,
                b'o' => 1,
                b'A'..=b'X' => u16::from(byte - b'A') + 1,
                // Without a capital after it, Golly takes any of these for a live cell.
                b'p'..=b'y' => {
                    bytes.next_if(|(_, next)| matches!(next, b'A'..=b'X')).map_or(1, |(_, next)| {
                        24 * u16::from(byte - b'o') + u16::from(next - b'A') + 1
                    })
                }
                b' ' | b'\t' => continue,
                b'!' => return Ok(true),
                _ => {
                    return Err(format!(
                        "{:?} has no meaning in a pattern",
                        line[index..].chars().next().unwrap_or_default()
                    ));
                }
            };
            let length = std::mem::take(&mut self.count).max(1);
            if state >= states {
                return Err(format!(
                    "a cell has the state {state}, but the rule has {states} states"
                ));
            } else if state > 0 {
                canvas.paint(self.at, length, state as u8);
            }
            self.at = if byte == b'$' {
                I64Vec2::new(0, self.at.y + length)
            } else {
                self.at + I64Vec2::new(length, 0)
            };
            if self.at.max_element() >= FARTHEST {
                return Err("a count is too large for any board".to_owned());
            }
        }
        Ok(false)
    }
}

pub(super) fn write(file: &mut dyn Write, cells: &Cells, rule: Option<&str>) -> io::Result<()> {
    let size = cells.size();
    writeln!(
        file,
        "x = {}, y = {}{}",
        size.x,
        size.y,
        rule.map(|rule| format!(", rule = {rule}")).unwrap_or_default()
    )?;
    let mut line = Vec::new();
    let mut put = |count: u32, symbol: &[u8]| {
        let mut digits = itoa::Buffer::new();
        let digits = if count > 1 { digits.format(count).as_bytes() } else { &[] };
        if line.len() + digits.len() + symbol.len() > LINE_LENGTH {
            line.push(b'\n');
            file.write_all(&line)?;
            line.clear();
        }
        line.extend(digits.iter().chain(symbol));
        io::Result::Ok(())
    };

    let (is_two_state, mut written_row) = (cells.planes() == 1, 0);
    for y in 0..size.y {
        let mut dead = 0;
        for (length, state) in cells.runs(y) {
            if state == 0 {
                dead = length;
                continue;
            }
            if y > written_row {
                put(y - std::mem::replace(&mut written_row, y), b"$")?;
            }
            if dead > 0 {
                put(std::mem::take(&mut dead), if is_two_state { b"b" } else { b"." })?;
            }
            let letters = [b'o' + (state - 1) / 24, b'A' + (state - 1) % 24];
            put(length, if is_two_state { b"o" } else { &letters[usize::from(state <= 24)..] })?;
        }
    }
    put(1, b"!")?;
    file.write_all(&line).and_then(|()| writeln!(file))
}
