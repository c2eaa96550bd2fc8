//! The comment line of an extended XYZ file: its `Lattice`, `pbc` and `Properties`.

use glam::DVec3;

use super::dialect::parse_number;
use super::text::shortened;
use crate::spatial::UnitCell;

/// No property has nearly so many columns.
const MOST_COLUMNS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Comment {
    pub is_present: bool,
    pub unit_cell: Option<UnitCell>,
    /// The name of each column.
    pub columns: Option<Vec<String>>,
}

impl Comment {
    /// Any other text is a plain comment.
    pub fn parse(line: &str) -> Result<Self, String> {
        let pairs = key_values(line);
        let value_of = |key: &str| {
            pairs.iter().find(|pair| pair.0.eq_ignore_ascii_case(key)).map(|pair| pair.1)
        };
        let periodic = value_of("pbc").map(parse_pbc).transpose()?;
        let unit_cell = match value_of("Lattice").map(parse_lattice).transpose()? {
            Some(vectors) => Some(UnitCell { vectors, periodic: periodic.unwrap_or([true; 3]) }),
            // Flags can still give the vectors. Without them, a search refuses this cell.
            None => periodic
                .filter(|axes| axes.contains(&true))
                .map(|periodic| UnitCell { vectors: [DVec3::ZERO; 3], periodic }),
        };
        Ok(Self {
            is_present: true,
            unit_cell,
            columns: value_of("Properties").map(parse_properties).transpose()?,
        })
    }
}

/// Each `key=value`, where a value may be in quotes or brackets, and `=` may have spaces around it.
fn key_values(line: &str) -> Vec<(&str, &str)> {
    let (mut pairs, mut rest) = (Vec::new(), line);
    while let Some((before, after)) = rest.split_once('=') {
        let key = before.trim_end().rsplit([' ', '\t', ',', ';']).next().unwrap_or_default();
        let after = after.trim_start();
        let length = value_length(after);
        pairs.push((key.trim_matches('"'), &after[..length]));
        rest = &after[length..];
    }
    pairs
}

fn value_length(text: &str) -> usize {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (index, character) in text.char_indices() {
        match (character, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\\', _) => is_escaped = true,
            (_, Some(open)) => quote = (character != open).then_some(open),
            ('"', None) => quote = Some(character),
            ('\'', None) if index == 0 => quote = Some(character),
            ('[' | '{', None) => depth += 1,
            (']' | '}', None) => depth -= 1,
            _ if character.is_whitespace() && depth <= 0 => return index,
            _ => {}
        }
    }
    text.len()
}

fn words(value: &str) -> Vec<&str> {
    value
        .split(|c: char| c.is_whitespace() || "\"'[]{},;".contains(c))
        .filter(|word| !word.is_empty())
        .collect()
}

fn parse_lattice(value: &str) -> Result<[DVec3; 3], String> {
    let numbers: Option<Vec<_>> = words(value).into_iter().map(parse_number).collect();
    let numbers = numbers.filter(|numbers| numbers.len() == 9);
    let numbers =
        numbers.ok_or_else(|| format!("Lattice needs 9 numbers, not {}", shortened(value)))?;
    Ok([0, 3, 6].map(|first| DVec3::from_slice(&numbers[first..])))
}

/// Whether each of three axes is periodic, as in `T T F` or `1,1,0`. One value stands for all.
pub fn parse_pbc(value: &str) -> Result<[bool; 3], String> {
    let flag = |word: &str| match word.to_lowercase().trim_matches('.') {
        "t" | "true" | "1" => Some(true),
        "f" | "false" | "0" => Some(false),
        _ => None,
    };
    match words(value).into_iter().map(flag).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[all]) => Ok([all; 3]),
        Some(&[x, y]) => Ok([x, y, false]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(format!("pbc needs T or F, or 1 or 0, for each axis, not {}", shortened(value))),
    }
}

/// From `species:S:1:pos:R:3` and the like.
fn parse_properties(value: &str) -> Result<Vec<String>, String> {
    let unclear = || {
        format!("Properties needs name:type:columns for each property, not {}", shortened(value))
    };
    let parts: Vec<_> = value.trim_matches(['"', '\'', ',', ';']).split(':').collect();
    let mut names = Vec::new();
    for property in parts.chunks(3) {
        let &[name, _, columns] = property else { return Err(unclear()) };
        let columns = columns
            .parse()
            .ok()
            .filter(|columns| names.len() + MOST_COLUMNS.min(*columns) < MOST_COLUMNS);
        match (&*name.to_lowercase(), columns.ok_or_else(unclear)?) {
            ("pos" | "position" | "positions", 3) => {
                names.extend(["x", "y", "z"].map(String::from))
            }
            ("vel" | "velo" | "velocity" | "velocities", 3) => {
                names.extend(["vx", "vy", "vz"].map(String::from))
            }
            // `Z` is the atomic number.
            ("z", 1) => names.push("element".to_owned()),
            ("radii", 1) => names.push("radius".to_owned()),
            (_, 1) => names.push(name.to_owned()),
            (_, columns) => names.extend((0..columns).map(|column| format!("{name}{column}"))),
        }
    }
    Ok(names)
}
