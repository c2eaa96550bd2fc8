//! Files in and out. The extension chooses the format, and a file is written whole or not at all.

mod chart;
mod columns;
mod dialect;
mod log;
mod npy;
mod output;
mod patterns;
mod pictures;
mod ply;
mod states;
mod text;

use std::path::Path;

pub use chart::write_bar_chart;
pub use log::Log;
pub use output::{check_output, write_whole};
pub use patterns::{parse_pattern, read_pattern, write_pattern};
pub use pictures::{write_gif, write_png};
pub use states::{read_state, state_extensions, write_state};

use crate::memory::check_host_fits;
use crate::sims::{Schema, Setting, Table};
use crate::world::Checkpoint;
use crate::{Error, Result};

/// The extensions that tables and pairs are written as.
pub const TABLE_EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "npy"];
const READ_EXTENSIONS: &[&str] = &["csv", "tsv", "txt", "xyz", "npy", "ply"];
/// A checkpoint may have any name.
pub const CHECKPOINT_EXTENSIONS: &[&str] = &[];

/// Reads a table from text (`.csv`, `.tsv`, `.txt`, `.xyz`), `.npy` or `.ply`.
pub fn read_table(path: &Path, schema: Schema) -> Result<Table> {
    extension(path, READ_EXTENSIONS).and_then(|_| parse_table(path, &read_bytes(path)?, schema))
}

/// The same from the bytes of a file with this name.
pub fn parse_table(path: &Path, bytes: &[u8], schema: Schema) -> Result<Table> {
    let read = match extension(path, READ_EXTENSIONS)? {
        "npy" => npy::read_table,
        "ply" => ply::read_table,
        _ => text::read_table,
    };
    read(bytes, schema).map_err(|why| Error::Input(format!("{}: {why}", path.display())))
}

/// Writes a table as `f32`.
pub fn write_table(path: &Path, table: &Table) -> Result<()> {
    let values = table.values.iter().map(|&value| value as f32);
    match extension(path, TABLE_EXTENSIONS)? {
        "npy" => write_whole(path, |file| {
            npy::write(file, &[table.rows().len(), table.columns.len()], values)
        }),
        kind => write_whole(path, |file| text::write(file, kind, table.columns, values)),
    }
}

/// Writes pairs as the columns `i` and `j`.
pub fn write_pairs(path: &Path, pairs: &[[u32; 2]]) -> Result<()> {
    let values = pairs.as_flattened().iter().copied();
    match extension(path, TABLE_EXTENSIONS)? {
        "npy" => write_whole(path, |file| npy::write(file, &[pairs.len(), 2], values)),
        kind => write_whole(path, |file| text::write(file, kind, &["i", "j"], values)),
    }
}

/// Reads a checkpoint.
pub fn read_checkpoint(path: &Path) -> Result<Checkpoint> {
    Checkpoint::parse(&read_bytes(path)?)
        .map_err(|why| Error::Input(format!("{}: {why}", path.display())))
}

/// Writes a checkpoint.
pub fn write_checkpoint(path: &Path, checkpoint: &Checkpoint) -> Result<()> {
    write_whole(path, |file| checkpoint.write(file))
}

/// Reads parameters from a TOML file. They may stand under a table with the name of the `model`.
pub fn read_settings(path: &Path, model: &str) -> Result<Vec<Setting>> {
    Setting::from_toml(&decode(&read_bytes(path)?), &path.display().to_string(), model)
}

/// Which of `known` the path ends in, whatever its case.
fn extension(path: &Path, known: &[&'static str]) -> Result<&'static str> {
    let name = path.to_string_lossy().to_lowercase();
    known.iter().copied().find(|known| name.ends_with(&format!(".{known}"))).ok_or_else(|| {
        Error::Input(format!("{}: the name must end in .{}", path.display(), known.join(", .")))
    })
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let io_error = |source| Error::Io { path: path.to_owned(), source };
    let bytes = std::fs::metadata(path).map_err(io_error)?.len();
    check_host_fits(&format!("bytes of {}", path.display()), bytes, 4)?;
    std::fs::read(path).map_err(io_error)
}

/// UTF-8, or UTF-16 after a byte-order mark. Other bytes become U+FFFD.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
