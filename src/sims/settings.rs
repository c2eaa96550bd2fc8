//! Values for parameters, as people write them.

use toml::de::{DeTable, DeValue};

use super::Parameter;
use crate::world::Checkpoint;
use crate::{Error, Result};

/// A value for a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// The parameter's name.
    pub key: String,
    /// The value as text.
    pub value: String,
    /// Where it was written, for errors.
    pub origin: String,
}

impl From<Parameter> for Setting {
    fn from(parameter: Parameter) -> Self {
        Self::new(&parameter.name, parameter.value)
    }
}

impl Setting {
    /// One that a program makes.
    pub fn new(key: &str, value: impl ToString) -> Self {
        Self { key: key.to_owned(), value: value.to_string(), origin: "a setting".to_owned() }
    }

    /// Calls `set` with its key and its value, and puts where it was written before any error.
    pub fn apply(&self, set: impl FnOnce(&str, &str) -> Result<()>) -> Result<()> {
        set(&self.key, &self.value)
            .map_err(|error| Error::Input(format!("{}: {error}", self.origin)))
    }

    /// Puts them in a checkpoint, as entries with numbers after `name`.
    pub fn save_all(
        checkpoint: &mut Checkpoint,
        name: &str,
        settings: impl IntoIterator<Item = Self>,
    ) {
        for (index, Self { key, value, .. }) in settings.into_iter().enumerate() {
            checkpoint.put_text(&format!("{name}{index:04}"), &format!("{key}={value}"));
        }
    }

    /// Takes those back.
    pub fn saved(checkpoint: &Checkpoint, name: &str) -> Vec<Self> {
        let texts = (0..).map_while(|index| checkpoint.text(&format!("{name}{index:04}")).ok());
        let setting =
            |(key, value)| Self { origin: "the checkpoint".to_owned(), ..Self::new(key, value) };
        texts.filter_map(|text| text.rsplit_once('=')).map(setting).collect()
    }

    /// The values in the TOML of a `file`, in its order. The names of tables are joined to their
    /// keys with dots, but for an outer one with the name of the `model`.
    pub fn from_toml(text: &str, file: &str, model: &str) -> Result<Vec<Self>> {
        let origin = |byte: usize| {
            format!(
                "{file}: line {}",
                1 + text[..text.floor_char_boundary(byte)].matches('\n').count()
            )
        };
        let table = DeTable::parse(text).map_err(|error| {
            Error::Input(format!(
                "{}: {}",
                origin(error.span().map_or(0, |span| span.start)),
                error.message().replace('\n', "; ")
            ))
        })?;

        let (mut found, mut tables) = (Vec::new(), vec![(String::new(), table.get_ref())]);
        while let Some((prefix, table)) = tables.pop() {
            for (key, value) in table {
                let (start, key) = (key.span().start, format!("{prefix}{}", key.get_ref()));
                match value.get_ref().as_table() {
                    Some(inner) => tables.push((
                        if key.eq_ignore_ascii_case(model) { String::new() } else { key + "." },
                        inner,
                    )),
                    None => {
                        let value = as_text(value.get_ref())
                            .unwrap_or_else(|| text[value.span()].to_owned());
                        found.push((start, Self { key, value, origin: origin(start) }));
                    }
                }
            }
        }
        found.sort_by_key(|(start, _)| *start);
        Ok(found.into_iter().map(|(_, setting)| setting).collect())
    }
}

/// A value as `--set` would have it, if that is not how it is written.
fn as_text(value: &DeValue) -> Option<String> {
    match value {
        DeValue::String(text) => Some(text.to_string()),
        DeValue::Integer(number) => Some(number.to_string()),
        DeValue::Float(number) => Some(number.to_string()),
        DeValue::Array(items) => Some(
            items.iter().map(|item| as_text(item.get_ref())).collect::<Option<Vec<_>>>()?.join(","),
        ),
        _ => None,
    }
}
