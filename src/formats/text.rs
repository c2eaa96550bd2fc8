//! Tables as spreadsheets and scripts save them.

use std::io::{self, Write};

use csv::StringRecord;

use super::TableFile;
use super::columns::{Columns, describe, finite};
use super::dialect::{DecimalMarks, Separator, is_comment, parse_number};
use crate::sims::{Schema, Table};

/// How columns without a header are matched to a schema.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unnamed {
    Exactly,
    /// Any that follow a position, such as an intensity or a colour, are left out.
    AsScanners,
}

pub(super) fn read_table(
    text: &str,
    schema: Schema,
    unnamed: Unnamed,
) -> Result<TableFile, String> {
    let separator = Separator::detect(text);
    let (start, columns, width) = find_start(text, separator, schema, unnamed)?;
    // A label can start as a comment does. A line that then reads as a whole row is one. So is
    // `#7` before a row with a bad field, which must be refused and not dropped.
    let is_labelled_row = |fields: &[&str]| {
        let has_numbers = || {
            let mut numbers = columns.places.iter().map(|&place| parse_number(fields[place]));
            match fields[0].trim_start_matches(['#', '%', '/']).starts_with(char::is_alphanumeric) {
                true => numbers.any(|number| number.is_some()),
                false => numbers.all(|number| number.is_some()),
            }
        };
        !columns.places.contains(&0)
            && (used(fields)..=fields.len()).contains(&width)
            && has_numbers()
    };
    let (mut labelled_rows, mut first_labelled) = (0, 0);

    let (mut reader, mut record) = (separator.reader(&text[start..]), StringRecord::new());
    let (mut values, mut marks) = (
        columns
            .room_for(super::lines(&text[start..]).filter(|(_, line)| !line.is_empty()).count())?,
        DecimalMarks::default(),
    );
    while reader.read_record(&mut record).map_err(|error| error.to_string())? {
        let fields: Vec<_> = separator.fields(&record).collect();
        if used(&fields) == 0 || is_comment(&record[0]) && !is_labelled_row(&fields) {
            continue;
        }
        if is_comment(&record[0]) {
            labelled_rows += 1;
            if labelled_rows == 1 {
                first_labelled = line_of(text, start + offset_of(&record));
            }
        }
        let at_line = |why| format!("line {}: {why}", line_of(text, start + offset_of(&record)));
        if fields.len() < width || used(&fields) > width {
            return Err(at_line(format!(
                "there are {} fields, where the rest of the table has {width}",
                used(&fields)
            )));
        }
        for (name, &place) in columns.names.iter().zip(&columns.places) {
            values.push(number_in(fields[place], name).map_err(at_line)?);
            marks.see(fields[place]);
        }
    }
    marks.check(separator)?;
    let mut file = TableFile::from(Table { columns: columns.names, values });
    if labelled_rows > 0 {
        file.notices.push(format!(
            "lines that start like comments were read as rows with labels: {labelled_rows} of them, from line {first_labelled} on"
        ));
    }
    Ok(file)
}

/// The finite number in a field of the column `name`.
pub(super) fn number_in(field: &str, name: &str) -> Result<f64, String> {
    let number = parse_number(field)
        .ok_or_else(|| format!("{name} is {:?}, which is not a number", shortened(field)));
    finite(number?, name)
}

/// The byte at which the rows start, their columns, and how many fields each has.
fn find_start(
    text: &str,
    separator: Separator,
    schema: Schema,
    unnamed: Unnamed,
) -> Result<(usize, Columns, usize), String> {
    let mut reader = separator.reader(text);
    let (mut record, mut first_row, mut above) = (StringRecord::new(), None, None);
    // A title can have numbers in it, so a header may still come after what looks like a row.
    while reader.read_record(&mut record).map_err(|error| error.to_string())? {
        let mut fields: Vec<_> = separator.fields(&record).collect();
        if separator == Separator::Blanks {
            fields.retain(|field| {
                !matches!(*field, "#" | "%" | "//") && !field.starts_with(['(', '['])
            });
        }
        let (is_comment, numbers) = (
            is_comment(&record[0]),
            fields.iter().filter(|field| parse_number(field).is_some()).count(),
        );
        let at_line = |why| format!("line {}: {why}", line_of(text, offset_of(&record)));
        let header = Columns::by_name(schema, &fields).filter(|_| numbers == 0);
        match header {
            Some(columns)
                if !is_comment
                    || used(&fields)
                        == next_width(&text[reader.position().byte() as usize..], separator) =>
            {
                return Ok((
                    reader.position().byte() as usize,
                    columns.map_err(at_line)?,
                    used(&fields),
                ));
            }
            _ if is_comment || used(&fields) == 0 => {}
            _ if numbers == 0 && first_row.is_none() => {
                above = Some(fields[..used(&fields)].join(", ")).zip(Some(used(&fields)))
            }
            _ if numbers > 1 && numbers == used(&fields) => {
                first_row.get_or_insert((offset_of(&record), used(&fields)));
                break;
            }
            _ => _ = first_row.get_or_insert((offset_of(&record), used(&fields))),
        }
    }

    match (first_row, above) {
        (Some((_, width)), Some((header, names))) if names == width => Err(format!(
            "the header has the columns {:?}, where {} were expected",
            shortened(&header),
            describe(schema)
        )),
        (Some((start, width)), _) => {
            let columns = match unnamed {
                Unnamed::Exactly => Columns::by_position(schema, width),
                Unnamed::AsScanners => Columns::of_scanner(schema, width),
            };
            let columns = columns.map_err(|why| format!("line {}: {why}", line_of(text, start)))?;
            Ok((start, columns, width))
        }
        (None, Some(_)) => {
            Err(format!("there are no numbers, and no header with {}", describe(schema)))
        }
        (None, None) => Ok((text.len(), Columns::by_position(schema, schema[0].len())?, 0)),
    }
}

/// The fields of the first row, which a comment must match to count as the header.
fn next_width(text: &str, separator: Separator) -> usize {
    let mut records =
        separator.reader(text).into_records().flatten().filter(|record| !is_comment(&record[0]));
    records.next().map_or(0, |record| used(&separator.fields(&record).collect::<Vec<_>>()))
}

/// How many fields there are without the empty ones at the end.
fn used(fields: &[&str]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

fn offset_of(record: &StringRecord) -> usize {
    record.position().map_or(0, |position| position.byte() as usize)
}

/// The line of the first thing at or after a byte, with lines ending in LF, CRLF or CR.
fn line_of(text: &str, byte: usize) -> usize {
    let before = &text[..text.len() - text[byte..].trim_start_matches(['\r', '\n']).len()];
    1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
}

pub(super) fn shortened(text: &str) -> String {
    text.chars().take(60).collect()
}

/// A number as the shortest text that reads back as it.
pub(super) trait Field {
    fn write(self, line: &mut Vec<u8>);
}

macro_rules! fields {
    ($($type:ty: $buffer:ty),*) => {$(
        impl Field for $type {
            fn write(self, line: &mut Vec<u8>) {
                line.extend_from_slice(<$buffer>::new().format(self).trim_end_matches(".0").as_bytes());
            }
        }
    )*};
}
fields!(u32: itoa::Buffer, i64: itoa::Buffer, f32: zmij::Buffer, f64: zmij::Buffer);

/// Writes a header, and then `values` in rows as long as it. `kind` is the file's extension.
pub(super) fn write(
    file: &mut dyn Write,
    kind: &str,
    columns: &[&str],
    values: impl Iterator<Item = impl Field>,
) -> io::Result<()> {
    // Neither numbers nor teem's own names of columns ever need quotes.
    let delimiter = if kind.starts_with("csv") { "," } else { "\t" };
    let mut lines = format!("{}\n", columns.join(delimiter)).into_bytes();
    for (value, column) in values.zip((1..=columns.len()).cycle()) {
        value.write(&mut lines);
        lines.push(if column == columns.len() { b'\n' } else { delimiter.as_bytes()[0] });
        if lines.len() >= 1 << 16 {
            file.write_all(&lines)?;
            lines.clear();
        }
    }
    file.write_all(&lines)
}
