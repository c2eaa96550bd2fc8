//! The vertices of a PLY file, in text or binary.

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{Property, PropertyAccess, PropertyAccessResult};

use super::columns::{Columns, describe, finite};
use crate::sims::{Schema, Table};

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

pub(super) fn read_table(bytes: &[u8], schema: Schema) -> Result<Table, String> {
    let (parser, mut reader) = (Parser::<Numbers>::new(), Reader::new(bytes));
    let damaged = |error| {
        format!("it is not a whole PLY file: {error}")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let header = parser.read_header(&mut reader).map_err(damaged)?;
    for (name, element) in &header.elements {
        if element.count > bytes.len() {
            return Err(format!(
                "it is cut short: {} of {name:?} do not fit in its {} bytes",
                element.count,
                bytes.len()
            ));
        }
        let rows =
            parser.read_payload_for_element(&mut reader, element, &header).map_err(damaged)?;
        if !name.eq_ignore_ascii_case("vertex") {
            continue;
        }
        let names: Vec<_> = element.properties.keys().collect();
        let columns = Columns::by_name(schema, &names).ok_or_else(|| {
            format!("its vertices have {names:?}, where {} were expected", describe(schema))
        })??;
        let mut values = Vec::with_capacity(rows.len() * columns.names.len());
        for (row, Numbers(numbers)) in rows.iter().enumerate() {
            for (name, &place) in columns.names.iter().zip(&columns.places) {
                values.push(
                    finite(numbers[place], name).map_err(|why| format!("vertex {row}: {why}"))?,
                );
            }
        }
        return Ok(Table { columns: columns.names, values });
    }
    Err("it has no element called vertex".to_owned())
}
