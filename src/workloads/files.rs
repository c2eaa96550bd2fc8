//! Readers and writers, on files in the temporary folder.

use std::path::Path;

use glam::UVec2;

use super::{Trial, inputs};
use crate::formats::{
    read_pattern, read_table, write_gif, write_pairs, write_pattern, write_png, write_table,
    write_whole,
};
use crate::render::Image;
use crate::sims::{State, Table, life};
use crate::{Error, Result};

type FileWork<'a> = &'a dyn Fn(&Path) -> Result<()>;

/// Times those of a writer and a reader that have a verb. The floor copies the file's bytes.
fn time_file(trial: &mut Trial, name: &str, steps: &[(Option<&str>, FileWork)]) -> Result<()> {
    let io_error = |source| Error::Io { path: std::env::temp_dir(), source };
    let folder = tempfile::tempdir().map_err(io_error)?;
    let path = folder.path().join(name);
    steps.iter().try_for_each(|(verb, work)| {
        work(&path)?;
        trial.data_bytes =
            path.metadata().map_err(io_error)?.len() as f64 / f64::from(trial.count.max(1));
        verb.map_or(Ok(()), |verb| trial.time(&format!("{name} {verb}"), || work(&path)))
    })
}

pub(super) fn tables(trial: &mut Trial) -> Result<()> {
    let points =
        inputs::uniform(trial.count, 100.0).into_iter().map(|point| point.as_vec3().to_array());
    let table = Table::of(Table::POINTS[0], points);
    let read: FileWork = &|path| read_table(path, Table::POINTS).map(drop);
    for name in ["points.npy", "points.csv"] {
        time_file(
            trial,
            name,
            &[(Some("written"), &|path| write_table(path, &table)), (Some("read"), read)],
        )?;
    }
    time_file(
        trial,
        "points.ply",
        &[(None, &|path| write_ply(path, &table)), (Some("read"), read)],
    )?;

    let pairs: Vec<_> =
        (0..).zip(inputs::words(trial.count)).map(|(i, j)| [i / 16, j % trial.count]).collect();
    ["pairs.npy", "pairs.csv"].iter().try_for_each(|name| {
        time_file(trial, name, &[(Some("written"), &|path| write_pairs(path, &pairs))])
    })
}

fn write_ply(path: &Path, table: &Table) -> Result<()> {
    write_whole(path, |file| {
        writeln!(
            file,
            "ply\nformat binary_little_endian 1.0\nelement vertex {}",
            table.rows().len()
        )?;
        writeln!(file, "property float x\nproperty float y\nproperty float z\nend_header")?;
        table.values.iter().try_for_each(|&value| file.write_all(&(value as f32).to_le_bytes()))
    })
}

pub(super) fn patterns(trial: &mut Trial) -> Result<()> {
    let State::Pattern(soup) = trial.start(&life::MODEL)?.state_blocking()? else {
        unreachable!("Life's state is a pattern")
    };
    let (write, read): (FileWork, FileWork) =
        (&|path| write_pattern(path, &soup), &|path| read_pattern(path).map(drop));
    ["soup.rle", "soup.cells", "soup.npy"].iter().try_for_each(|name| {
        time_file(trial, name, &[(Some("written"), write), (Some("read"), read)])
    })
}

/// Bright specks on a dark ground, as a crowd looks.
pub(super) fn pictures(trial: &mut Trial) -> Result<()> {
    let size = UVec2::splat(trial.count.isqrt().max(1));
    let pixel = |word: u32| {
        (if word.is_multiple_of(8) { word } else { 0x0020_1010 } | 0xff << 24).to_le_bytes()
    };
    let image = Image {
        size,
        pixels: inputs::words(size.element_product()).into_iter().map(pixel).collect(),
    };
    time_file(trial, "frame.png", &[(Some("written"), &|path| write_png(path, &image))])?;
    let gif: FileWork = &|path| write_gif(path, size, 5, |add_frame| add_frame(&image));
    time_file(trial, "frame.gif", &[(Some("written"), gif)])
}
