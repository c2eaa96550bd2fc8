//! Files whose frames each start with a count: a chemist's XYZ, extended XYZ, and a scanner's PTS.

use std::iter::Peekable;

use glam::DVec3;

use super::columns::{Columns, check_rows, describe};
use super::dialect::{DecimalMarks, Separator, parse_number};
use super::extended_xyz::Comment;
use super::text::{number_in, shortened};
use super::{Frame, Frames, TableFile, lines};
use crate::sims::{Schema, Table};
use crate::spatial::UnitCell;

/// The heaviest element, whose number may stand for its symbol.
const LAST_ELEMENT: u8 = 118;

type Line<'a> = (usize, &'a str);

/// Whether a count comes before any row. Titles and comments may stand above it.
pub(super) fn has_count(text: &str) -> bool {
    let is_row = |line: &str| !line.trim_start().starts_with('#') && row_width(line).is_some();
    lines(text).take_while(|(_, line)| !is_row(line)).any(|(_, line)| count_in(line).is_some())
}

/// A PTS file's frames are the scans of one cloud, so `joins` makes them one.
pub(super) fn read(
    text: &str,
    schema: Schema,
    frames: Frames,
    joins: bool,
) -> Result<TableFile, String> {
    let mut lines = lines(text).skip_while(|(_, line)| count_in(line).is_none()).peekable();
    let mut file = TableFile::default();
    let (mut before, mut rows) = (None, 0);
    while let Some((number, line)) = lines.find(|(_, line)| !is_blank(line)) {
        let count = count_in(line).ok_or_else(|| {
            format!(
                "line {number}: {:?} follows the {} rows that the count above announced",
                shortened(line.trim()),
                before.unwrap_or(0)
            )
        })?;
        if before.replace(count).is_some() && frames == Frames::First && !joins {
            file.notices.push("it has several frames, and only the first was read".to_owned());
            break;
        }
        rows = count.min(text.len()).saturating_add(rows);
        check_rows(rows)?;
        let frame = read_frame(&mut lines, (number, count), schema, joins)?;
        match file.frames.last_mut() {
            Some(cloud) if joins && cloud.table.columns == frame.table.columns => {
                cloud.table.values.extend(frame.table.values)
            }
            Some(_) if joins && count > 0 => {
                return Err(format!("line {number}: this scan has other columns than the first"));
            }
            _ => file.frames.push(frame),
        }
    }
    Ok(file)
}

fn read_frame<'a>(
    lines: &mut Peekable<impl Iterator<Item = Line<'a>> + Clone>,
    (count_line, count): (usize, usize),
    schema: Schema,
    is_scan: bool,
) -> Result<Frame, String> {
    let rows_from = |lines: Peekable<_>| lines.filter(|(_, line): &Line| !is_blank(line));
    let comment = take_comment(lines, count, is_scan);
    let comment = comment.map_or(Ok(Comment::default()), |(number, line)| {
        Comment::parse(line).map_err(|why| format!("line {number}: {why}"))
    })?;

    let rows = rows_from(lines.clone()).take(count).map(|(_, line)| line);
    let separator = Separator::detect(&Vec::from_iter(rows.clone().take(16)).join("\n"));
    let rows = rows.map(|line| separator.split(line));
    let (columns, width) = columns_of(&comment, rows, schema, is_scan)
        .map_err(|why| format!("line {count_line}: {why}"))?;
    let (mut values, mut marks) = (Vec::new(), DecimalMarks::default());
    for row in 0..count {
        let (number, line) = lines.find(|(_, line)| !is_blank(line)).ok_or_else(|| {
            format!(
                "it is cut short: line {count_line} announces {count} rows, but there are {row}"
            )
        })?;
        let fields = separator.split(line);
        if !width.contains(&fields.len()) {
            return Err(format!(
                "line {number}: there are {} fields, where row {} of {count} needs {}",
                fields.len(),
                row + 1,
                width.start()
            ));
        }
        for (name, &place) in columns.names.iter().zip(&columns.places) {
            values.push(
                number_in(fields[place], name).map_err(|why| format!("line {number}: {why}"))?,
            );
            marks.see(fields[place]);
        }
    }
    marks.check(separator)?;
    let unit_cell = take_vectors(lines, separator)?.or(comment.unit_cell);
    Ok(Frame { table: Table { columns: columns.names, values }, unit_cell })
}

/// The line after a count is a comment, which may be empty. A scanner writes none.
fn take_comment<'a>(
    lines: &mut Peekable<impl Iterator<Item = Line<'a>> + Clone>,
    count: usize,
    is_scan: bool,
) -> Option<Line<'a>> {
    let mut ahead = lines.clone().filter(|(_, line)| !is_blank(line));
    let first = ahead.next().filter(|(_, line)| count > 0 || count_in(line).is_none())?;
    let Some(width) = row_width(first.1) else { return lines.find(|line| *line == first) };
    // A comment can look like a row. It is a row only if the frame would be one short without it.
    let rest = ahead.take(count).map_while(|(_, line)| row_width(line));
    let is_row = is_scan
        || lines.peek() != Some(&first)
        || rest.clone().count() < count && rest.take(1).all(|next| next == width);
    if is_row { None } else { lines.find(|line| *line == first) }
}

/// The words of a line, if it is numbers, or a short label and then numbers.
fn row_width(line: &str) -> Option<usize> {
    let words = line.split([' ', '\t', ',', ';', '|', '"']).filter(|word| !word.is_empty());
    let mut words = words.peekable();
    let has_label = words.next_if(|word| parse_number(word).is_none() && word.len() <= 8).is_some();
    let is_row = words
        .clone()
        .take_while(|word| parse_number(word).is_some())
        .nth(1 + usize::from(has_label))
        .is_some();
    (is_row && !line.contains('=') && vector_in(line).is_none()).then(|| words.count())
}

/// With the numbers of fields that a row may have.
fn columns_of<'a>(
    comment: &Comment,
    rows: impl Iterator<Item = Vec<&'a str>>,
    schema: Schema,
    is_scan: bool,
) -> Result<(Columns, std::ops::RangeInclusive<usize>), String> {
    let by_name = |names: &[String]| {
        Columns::by_name(schema, names).ok_or_else(|| {
            format!("the rows have {}, where {} were expected", names.join(", "), describe(schema))
        })?
    };
    if let Some(names) = &comment.columns {
        return Ok((by_name(names)?, names.len()..=names.len()));
    }
    let mut rows = rows.peekable();
    let Some(first) = rows.peek().cloned() else {
        return Ok((Columns::by_position(schema, schema[0].len())?, 0..=0));
    };
    let is_element = |row: Vec<&str>| {
        row.first()
            .is_some_and(|first| first.parse::<u8>().is_ok_and(|number| number <= LAST_ELEMENT))
    };
    let has_symbols = first.first().is_some_and(|first| parse_number(first).is_none());
    if has_symbols || (!is_scan && comment.is_present && first.len() > 3 && rows.all(is_element)) {
        return Ok((by_name(&["species", "x", "y", "z"].map(String::from))?, 4..=usize::MAX));
    }
    Ok((Columns::of_scanner(schema, first.len())?, first.len()..=first.len()))
}

/// ASE can write a cell as the rows `VEC1` to `VEC3`, after the atoms.
fn take_vectors<'a>(
    lines: &mut Peekable<impl Iterator<Item = Line<'a>>>,
    separator: Separator,
) -> Result<Option<UnitCell>, String> {
    let mut cell = None;
    while let Some((number, line)) =
        lines.next_if(|(_, line)| is_blank(line) || vector_in(line).is_some())
    {
        let Some(k) = vector_in(line) else { continue };
        let numbers: Option<Vec<_>> =
            separator.split(line).iter().skip(1).map(|field| parse_number(field)).collect();
        let numbers = numbers
            .filter(|numbers| numbers.len() == 3)
            .ok_or_else(|| format!("line {number}: a cell's vector needs 3 numbers"))?;
        let cell = cell.get_or_insert(UnitCell::orthogonal(DVec3::ZERO));
        (cell.vectors[k], cell.periodic[k]) = (DVec3::from_slice(&numbers), true);
    }
    Ok(cell)
}

fn vector_in(line: &str) -> Option<usize> {
    let name = line.trim_start().get(..4)?;
    ["VEC1", "VEC2", "VEC3"].iter().position(|known| known.eq_ignore_ascii_case(name))
}

/// A spreadsheet pads a line with separators.
fn without_padding(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || ",;|\"".contains(c))
}

fn is_blank(line: &str) -> bool {
    without_padding(line).is_empty()
}

fn count_in(line: &str) -> Option<usize> {
    without_padding(line).parse().ok()
}
