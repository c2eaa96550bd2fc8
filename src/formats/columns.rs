//! Matching a file's columns to a schema.

use crate::sims::Schema;

/// Which of a schema's forms a file has, and the file's column for each of that form's.
pub(super) struct Columns {
    pub names: &'static [&'static str],
    pub places: Vec<usize>,
}

impl Columns {
    /// By the names in a header. `None` if it has no form's columns.
    pub fn by_name(schema: Schema, header: &[impl AsRef<str>]) -> Option<Result<Self, String>> {
        let header: Vec<_> = header.iter().map(|name| plain_name(name.as_ref())).collect();
        let places = |name: &str| {
            (0..header.len()).filter(|&place| header[place] == name).collect::<Vec<_>>()
        };
        let names =
            *schema.iter().find(|names| names.iter().all(|name| !places(name).is_empty()))?;
        if let Some(name) = header
            .iter()
            .find(|name| may_be_z(name))
            .filter(|_| schema[0].contains(&"z") && !names.contains(&"z"))
        {
            return Some(Err(format!(
                "it is unclear whether the column {name:?} is the third coordinate; call it z if it is, or leave it out"
            )));
        }
        let only_place = |name: &&str| match places(name)[..] {
            [place] => Ok(place),
            _ => Err(format!("more than one column is called {name}")),
        };
        Some(
            names
                .iter()
                .map(only_place)
                .collect::<Result<_, _>>()
                .map(|places| Self { names, places }),
        )
    }

    /// By how many there are.
    pub fn by_position(schema: Schema, count: usize) -> Result<Self, String> {
        let names = schema.iter().find(|names| names.len() == count);
        let names = *names.ok_or_else(|| {
            format!(
                "there are {count} columns without names, where {} were expected",
                describe(schema)
            )
        })?;
        Ok(Self { names, places: (0..count).collect() })
    }
}

pub(super) fn describe(schema: Schema) -> String {
    schema.iter().map(|names| names.join(", ")).collect::<Vec<_>>().join(" or ")
}

/// Without case, comment marks, or a unit in brackets, and with `_` between its words.
fn plain_name(name: &str) -> String {
    let name = name
        .trim_start_matches(['#', '/', '%'])
        .split(['(', '['])
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase()
        .replace([' ', '-'], "_");
    if name == "radius" { "r".to_owned() } else { name }
}

fn may_be_z(name: &str) -> bool {
    name.split(|c: char| !c.is_alphabetic())
        .any(|word| ["z", "elevation", "elev", "height", "altitude", "depth"].contains(&word))
}

/// Refuses NaN and infinity.
pub(super) fn finite(value: f64, name: &str) -> Result<f64, String> {
    if value.is_finite() {
        Ok(value)
    } else {
        Err(format!("{name} is {value}, which is not a finite number"))
    }
}
