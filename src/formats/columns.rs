//! Matching a file's columns to a schema.

use crate::memory::check_host_fits;
use crate::sims::{Schema, Table};
use crate::spatial::BYTES_PER_POINT;

/// Which of a schema's forms a file has, and the file's column for each of that form's.
pub(super) struct Columns {
    pub names: &'static [&'static str],
    pub places: Vec<usize>,
}

impl Columns {
    /// By the names in a header. `None` if it has no form's columns.
    pub fn by_name(schema: Schema, header: &[impl AsRef<str>]) -> Option<Result<Self, String>> {
        let mut header: Vec<_> = header.iter().map(|name| plain_name(name.as_ref())).collect();
        let has = |name: &str| header.iter().any(|own| own == name);
        let (r_is_red, has_radius) = (has("r") && has("g") && has("b"), has("radius"));
        for name in &mut header {
            match &**name {
                "r" if r_is_red && has_radius => *name = "red".to_owned(),
                "radius" => *name = "r".to_owned(),
                _ => {}
            }
        }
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
        if names.contains(&"r") && r_is_red && !has_radius {
            return Some(Err(
                "it is unclear whether the column r is a radius or the red of r, g, b; call the column of radii radius".to_owned(),
            ));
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

    /// An empty table with room for `rows`, unless memory could not hold them and their use.
    pub fn room_for(&self, rows: usize) -> Result<Vec<f64>, String> {
        check_rows(rows).map(|()| Vec::with_capacity(rows * self.names.len()))
    }

    /// By how many there are, except that the points of a scan may have more after them.
    pub fn of_scanner(schema: Schema, count: usize) -> Result<Self, String> {
        Self::by_position(schema, if schema == Table::POINTS { count.min(3) } else { count })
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

pub(super) fn check_rows(rows: usize) -> Result<(), String> {
    check_host_fits("rows", rows as u64, BYTES_PER_POINT).map_err(|error| error.to_string())
}

pub(super) fn describe(schema: Schema) -> String {
    schema.iter().map(|names| names.join(", ")).collect::<Vec<_>>().join(" or ")
}

/// Without case, comment marks, or a unit in brackets, and with `_` between its words.
fn plain_name(name: &str) -> String {
    name.trim_start_matches(['#', '/', '%'])
        .split(['(', '['])
        .next()
        .unwrap_or_default()
        .trim()
        .to_lowercase()
        .replace([' ', '-'], "_")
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
