//! The vertices of a PLY file, in text or binary.

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{
    ElementDef, Encoding, Property, PropertyAccess, PropertyAccessResult, PropertyType,
};

use super::columns::{Columns, describe, finite};
use super::dialect::parse_number;
use super::text::shortened;
use super::{decode, lines};
use crate::sims::{Schema, Table};

/// Binary elements are read this many at a time, so that only what is wanted of them is kept.
const ROWS_AT_ONCE: usize = 4096;

/// An element's properties in the order of the header. A list is NaN.
struct Numbers(Vec<f64>);

impl PropertyAccess for Numbers {
    fn new() -> Self {
        Self(Vec::new())
    }

    fn set_property(&mut self, _: &str, property: Property) -> PropertyAccessResult {
        self.0.push(match property {
            Property::Char(value) => value.into(),
            Property::UChar(value) => value.into(),
            Property::Short(value) => value.into(),
            Property::UShort(value) => value.into(),
            Property::Int(value) => value.into(),
            Property::UInt(value) => value.into(),
            Property::Float(value) => value.into(),
            Property::Double(value) => value,
            _ => f64::NAN,
        });
        PropertyAccessResult::Set
    }
}

type Take<'a> = &'a mut dyn FnMut(&[f64]) -> Result<(), String>;

pub(super) fn read_table(bytes: &[u8], schema: Schema) -> Result<Table, String> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let (parser, mut reader) = (Parser::<Numbers>::new(), Reader::new(bytes));
    let header = parser
        .read_header(&mut reader)
        .map_err(|error| format!("its PLY header is damaged: {}", in_one_line(error)))?;
    // The parser would round each number in text to its declared type, and lose the file's digits.
    let text = if header.encoding == Encoding::Ascii { decode(bytes) } else { "".into() };
    let body = lines(&text).skip_while(|(_, line)| line.trim() != "end_header").skip(1);
    let mut body = body.filter(|(_, line)| !line.trim().is_empty());

    for (name, element) in &header.elements {
        if element.count > bytes.len() {
            return Err(format!(
                "it is cut short: {} of {name:?} do not fit in its {} bytes",
                element.count,
                bytes.len()
            ));
        }
        let mut read = |take: Take| {
            if header.encoding == Encoding::Ascii {
                return read_text(&mut body, element, take);
            }
            (0..element.count).step_by(ROWS_AT_ONCE).try_for_each(|first| {
                let some = ElementDef {
                    count: ROWS_AT_ONCE.min(element.count - first),
                    ..element.clone()
                };
                let rows = parser.read_payload_for_element(&mut reader, &some, &header);
                let rows = rows.map_err(|error| {
                    format!("it is not a whole PLY file: {}", in_one_line(error))
                })?;
                rows.iter().try_for_each(|Numbers(numbers)| take(numbers))
            })
        };
        if !name.eq_ignore_ascii_case("vertex") {
            read(&mut |_| Ok(()))?;
            continue;
        }
        let names: Vec<_> = element.properties.keys().map(String::as_str).collect();
        let columns = Columns::by_name(schema, &names).ok_or_else(|| {
            format!(
                "its vertices have {}, where {} were expected",
                names.join(", "),
                describe(schema)
            )
        })??;
        let mut values = columns.room_for(element.count)?;
        read(&mut |numbers| {
            let row = values.len() / columns.names.len();
            for (name, &place) in columns.names.iter().zip(&columns.places) {
                values.push(
                    finite(numbers[place], name).map_err(|why| format!("vertex {row}: {why}"))?,
                );
            }
            Ok(())
        })?;
        return Ok(Table { columns: columns.names, values });
    }
    Err("it has no element called vertex".to_owned())
}

/// An element may go on over several lines, but it ends where one does.
fn read_text<'a>(
    lines: &mut impl Iterator<Item = (usize, &'a str)>,
    element: &ElementDef,
    take: Take,
) -> Result<(), String> {
    let (name, mut numbers) = (&element.name, Vec::new());
    for row in 0..element.count {
        let (mut number, mut words) = (0, "".split_whitespace());
        let mut next = || {
            let word = loop {
                match words.next() {
                    Some(word) => break word,
                    None => {
                        let line = lines.next().ok_or_else(|| {
                            format!("it is cut short, at {name} {row} of {}", element.count)
                        })?;
                        (number, words) = (line.0, line.1.split_whitespace());
                    }
                }
            };
            parse_number(word)
                .ok_or_else(|| format!("line {number}: {:?} is not a number", shortened(word)))
        };
        numbers.clear();
        for property in element.properties.values() {
            numbers.push(match property.data_type {
                PropertyType::Scalar(_) => next()?,
                PropertyType::List(..) => {
                    (0..next()? as u64).try_fold(f64::NAN, |list, _| next().map(|_| list))?
                }
            });
        }
        if words.next().is_some() {
            return Err(format!(
                "line {number}: {name} {row} does not have the {} values that the header declares",
                numbers.len()
            ));
        }
        take(&numbers)?;
    }
    Ok(())
}

/// Without the last line of a syntax error, which is the parser's own state.
fn in_one_line(error: impl ToString) -> String {
    let error = error.to_string();
    let told = error.split("\n\tError: ").next().unwrap_or_default();
    told.split_whitespace().collect::<Vec<_>>().join(" ")
}
