//! A game's recording: a table of its inputs, which as text follows its settings in comments.

use std::path::Path;

use super::tables::{TableFile, read_text_and_table, write_commented_table};
use crate::Result;
use crate::sims::{Recording, Schema, Setting};

/// The comments after this one are TOML.
const TITLE: &str = "settings of a teem recording";

/// Writes a recording. A `.npy` has only its inputs.
pub fn write_recording(path: &Path, recording: &Recording) -> Result<()> {
    // With no commas, a spreadsheet leaves each line in one cell.
    let line = |Setting { key, value, .. }: &Setting| {
        format!(
            "# {} = '{}'\n",
            toml_key(key),
            value.split([',', ' ']).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
        )
    };
    let lines = recording.settings.iter().map(line);
    write_commented_table(
        path,
        &String::from_iter([format!("# {TITLE}\n")].into_iter().chain(lines)),
        &recording.inputs,
    )
}

fn toml_key(key: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let parts = key.split('.');
    // Any more parts could make one key the table of another.
    let most_parts = if key.starts_with("step.") { 5 } else { 3 };
    if parts.clone().count() <= most_parts
        && parts.clone().all(|part| !part.is_empty() && part.chars().all(is_plain))
    {
        return key.to_owned();
    }
    let escaped =
        |c: char| if is_plain(c) { c.to_string() } else { format!("\\U{:08X}", u32::from(c)) };
    format!("\"{}\"", key.chars().map(escaped).collect::<String>())
}

/// Reads a recording whose inputs have these columns, with what a person should be told of it.
pub fn read_recording(path: &Path, schema: Schema) -> Result<(Recording, Vec<String>)> {
    let (text, TableFile { mut frames, mut notices }) = read_text_and_table(path, schema)?;
    let (mut toml, mut has_title) = (String::new(), false);
    for (_, line) in super::lines(&text) {
        // A spreadsheet may have quoted the line, and filled its row with empty cells.
        let line = line.split([',', ';', '\t', '|']).next().unwrap_or_default().trim();
        let quoted = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let line = quoted.map_or(line.to_owned(), |inner| inner.replace("\"\"", "\""));
        let comment = line.strip_prefix('#').map(str::trim).unwrap_or_default();
        toml.extend([if has_title && comment.contains(" = '") { comment } else { "" }, "\n"]);
        has_title |= comment.eq_ignore_ascii_case(TITLE);
    }
    let mut settings = Setting::from_toml(&toml, &path.display().to_string(), "")?;
    settings.iter_mut().for_each(|setting| setting.value = setting.value.replace(' ', ","));
    if settings.is_empty() {
        notices.push(format!(
            "{} has no seed or parameters, so the game may differ from the one that was recorded",
            path.display()
        ));
    }
    Ok((Recording { inputs: frames.swap_remove(0).table, settings }, notices))
}
