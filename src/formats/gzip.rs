//! Gzipped files.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

pub(super) fn unpack(bytes: &[u8], most: u64) -> Result<Vec<u8>, String> {
    let mut unpacked = Vec::new();
    let damaged = |error: io::Error| format!("it is not a whole gzip file: {error}");
    match MultiGzDecoder::new(bytes).take(most + 1).read_to_end(&mut unpacked).map_err(damaged)? {
        length if length as u64 > most => Err(format!("it unpacks to more than {most} bytes")),
        _ => Ok(unpacked),
    }
}

/// Packs what `write` writes if the extension `kind` asks for that.
pub(super) fn write(
    file: &mut dyn Write,
    kind: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    if !kind.ends_with(".gz") {
        return write(file);
    }
    let mut packed = GzEncoder::new(file, Compression::fast());
    write(&mut packed).and_then(|()| packed.try_finish())
}
