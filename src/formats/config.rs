//! Parameters from a TOML file.

use std::path::Path;

use toml::de::{DeTable, DeValue};

use super::text::line_of;
use crate::sims::Setting;
use crate::{Error, Result};

/// Reads `key = value` lines. They may also stand under a table with the name of the `model`.
pub fn read_settings(path: &Path, model: &str) -> Result<Vec<Setting>> {
    let bytes = super::read_bytes(path)?;
    let text = super::decode(&bytes);
    let origin = |byte: usize| {
        format!("{}: line {}", path.display(), line_of(&text, text.floor_char_boundary(byte)))
    };
    let table = DeTable::parse(&text).map_err(|error| {
        Error::Input(format!(
            "{}: {}",
            origin(error.span().map_or(0, |span| span.start)),
            error.message().replace('\n', "; ")
        ))
    })?;

    let mut entries: Vec<_> = table.get_ref().iter().collect();
    if let Some(index) = entries.iter().position(|(key, value)| {
        key.get_ref().eq_ignore_ascii_case(model) && value.get_ref().is_table()
    }) {
        let (_, section) = entries.remove(index);
        entries.extend(section.get_ref().as_table().into_iter().flatten());
    }
    let setting = |(key, value): (&toml::Spanned<_>, &toml::Spanned<DeValue>)| Setting {
        key: String::from(std::borrow::Cow::clone(key.get_ref())),
        value: as_text(value.get_ref()).unwrap_or_else(|| text[value.span()].to_owned()),
        origin: origin(key.span().start),
    };
    Ok(entries.into_iter().map(setting).collect())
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
