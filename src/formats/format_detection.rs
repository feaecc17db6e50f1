//! Identifies the actual format of a file that failed to parse as a level.

use crate::storage::{Diagnostic, Source};

/// The length, in bytes, of the file prefix that is searched for signatures.
const PREFIX_BYTES: usize = 4096;

/// Returns a diagnostic that names the format of `file`, if it is a known format that cannot
/// contain a level.
pub(super) fn diagnose_unsupported_format(file: &Source) -> Option<Diagnostic> {
    let prefix = &file.bytes[..file.bytes.len().min(PREFIX_BYTES)];
    let prefix_contains = |needle: &[u8]| prefix.windows(needle.len()).any(|bytes| bytes == needle);
    let description = if prefix.starts_with(b"VOX ") {
        "a MagicaVoxel model. Use the .vox extension to open it in the builder".to_owned()
    } else if prefix.starts_with(b"glyphdelve world ") {
        "a world. Use the .world extension to open it in the builder".to_owned()
    } else if prefix.starts_with(b"glyphdelve replay ") {
        "a replay. Open it with `glyphdelve replay`".to_owned()
    } else if prefix.starts_with(b"glyphdelve run ") {
        "a saved run. Saved runs are loaded from `runs` in the home directory".to_owned()
    } else if prefix.starts_with(b"\x89PNG") {
        (!file.has_extension("png"))
            .then(|| "a PNG. Use the .png extension to import it as a maze".to_owned())?
    } else if file.has_extension("toml") {
        "TOML. If it is part of a pack, specify the pack directory".to_owned()
    } else if file.has_extension("tmx")
        || file.has_extension("tmj")
        || prefix_contains(b"tilewidth")
        || prefix_contains(b"\"compressionlevel\"")
    {
        "a Tiled map, which is not supported".to_owned()
    } else {
        // The first cells of a level can match a short signature by coincidence, so ignore matches
        // in valid text, except for XML.
        let file_type = infer::get(prefix).filter(|file_type| {
            prefix_contains(b"\0") || file.decode_text().is_err() || file_type.extension() == "xml"
        })?;
        format!("in the {} format, which is not supported", file_type.extension().to_uppercase())
    };
    Some(Diagnostic::new(format!("not a level: it is {description}")))
}
