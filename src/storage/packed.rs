//! The container format of worlds, replays, saved runs and ghosts.
//!
//! A packed file has three parts: the signature line `glyphdelve KIND VERSION`, a one-line JSON
//! header, and a gzip-compressed body. The gzip checksum detects truncation and corruption.
//!
//! # Examples
//!
//! ```
//! use glyphdelve::storage::packed::PackedFormat;
//!
//! // The header of this format is the length of the body in bytes.
//! const FORMAT: PackedFormat<usize> = PackedFormat::new("note", 1);
//!
//! let bytes = FORMAT.encode_file(&5, |body| body.write_all(b"hello"));
//! assert!(bytes.starts_with(b"glyphdelve note 1\n5\n"));
//!
//! let (byte_count, mut body) = FORMAT.open_reader(&bytes[..])?;
//! assert_eq!(body.read_bytes(byte_count)?, b"hello");
//! body.verify_end_of_body()?;
//! # Ok::<(), glyphdelve::storage::Diagnostic>(())
//! ```

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    marker::PhantomData,
    path::Path,
};

use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use serde::{Serialize, de::DeserializeOwned};

use super::{Diagnostic, FileKind};

const MAX_SIGNATURE_BYTES: u64 = 64;
const MAX_HEADER_BYTES: u64 = 16 << 20;

/// A versioned packed file format whose JSON header has type `H`.
pub struct PackedFormat<H> {
    kind: &'static str,
    /// The version that is written, and the highest version that is accepted.
    version: u32,
    header_type: PhantomData<fn() -> H>,
}

impl<H: Serialize + DeserializeOwned> FileKind for PackedFormat<H> {
    fn validate_content(&self, content: &mut dyn BufRead) -> Result<(), Diagnostic> {
        self.open_reader(content).map(drop)
    }
}

impl<H: Serialize + DeserializeOwned> PackedFormat<H> {
    /// Creates a format that writes `kind` and `version` in its signature line, and reads files up
    /// to that `version`.
    pub const fn new(kind: &'static str, version: u32) -> Self {
        Self { kind, version, header_type: PhantomData }
    }

    /// Encodes a packed file from `header` and the uncompressed bytes that `write_body` writes.
    ///
    /// # Panics
    ///
    /// Panics if `header` cannot be serialised as JSON, or if `write_body` returns an error.
    pub fn encode_file(
        &self,
        header: &H,
        write_body: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Vec<u8> {
        let try_encode = || {
            let header_json = serde_json::to_string(header)?;
            let preamble = format!("glyphdelve {} {}\n{header_json}\n", self.kind, self.version);
            let mut encoder = GzEncoder::new(preamble.into_bytes(), Compression::fast());
            write_body(&mut encoder)?;
            encoder.finish()
        };
        try_encode().expect("writing plain data to memory cannot fail")
    }

    /// Reads the header of the file at `path`, without decompressing the body.
    ///
    /// # Errors
    ///
    /// Returns an error if the file cannot be opened, or if [`Self::open_reader`] fails.
    pub fn read_header(&self, path: &Path) -> Result<H, Diagnostic> {
        Ok(self.open_reader(BufReader::new(File::open(path).map_err(Diagnostic::new)?))?.0)
    }

    /// Parses the header from `reader`, and returns it with a streaming decompressor for the body.
    ///
    /// # Errors
    ///
    /// Returns an error if reading fails, the signature line has another kind or a newer version,
    /// or the header cannot be deserialised as `H`.
    pub fn open_reader<R: BufRead>(&self, mut reader: R) -> Result<(H, BodyReader<R>), Diagnostic> {
        let mut read_line = |max_bytes| {
            let mut line = Vec::new();
            reader
                .by_ref()
                .take(max_bytes)
                .read_until(b'\n', &mut line)
                .map_err(create_corruption_error)?;
            Ok(String::from_utf8_lossy(&line).into_owned())
        };
        let version = read_line(MAX_SIGNATURE_BYTES)?
            .strip_prefix(&format!("glyphdelve {} ", self.kind))
            .and_then(|version| version.trim().parse::<u32>().ok())
            .ok_or_else(|| Diagnostic::new(format!("not a Glyphdelve {}", self.kind)))?;
        check_version(version, self.version)?;
        let header =
            serde_json::from_str(&read_line(MAX_HEADER_BYTES)?).map_err(create_corruption_error)?;
        Ok((header, BodyReader(GzDecoder::new(reader))))
    }
}

/// Returns an error if `file_version` exceeds `max_version`, because such a file would be parsed
/// incorrectly.
pub(crate) fn check_version(file_version: u32, max_version: u32) -> Result<(), Diagnostic> {
    match file_version <= max_version {
        true => Ok(()),
        false => Err(Diagnostic::new(format!(
            "from a newer release of Glyphdelve (format version {file_version}, maximum supported \
             {max_version})"
        ))),
    }
}

/// A streaming decompressor for the body of a packed file.
pub struct BodyReader<R>(GzDecoder<R>);

impl<R: BufRead> BodyReader<R> {
    /// Reads exactly `byte_count` decompressed bytes.
    ///
    /// The buffer grows incrementally, so an untrusted `byte_count` causes no large allocation.
    ///
    /// # Errors
    ///
    /// Returns an error if the gzip stream is corrupt, or has fewer than `byte_count` bytes left.
    pub fn read_bytes(&mut self, byte_count: usize) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = Vec::new();
        self.0
            .by_ref()
            .take(byte_count as u64)
            .read_to_end(&mut bytes)
            .map_err(create_corruption_error)?;
        if bytes.len() == byte_count {
            Ok(bytes)
        } else {
            Err(create_corruption_error("unexpected end of file"))
        }
    }

    /// Verifies that the whole body has been read, and that its checksum matches.
    ///
    /// # Errors
    ///
    /// Returns an error if there is trailing data or a checksum mismatch.
    pub fn verify_end_of_body(mut self) -> Result<(), Diagnostic> {
        match self.0.read(&mut [0]).map_err(create_corruption_error)? {
            0 => Ok(()),
            _ => Err(create_corruption_error("unexpected trailing data")),
        }
    }
}

/// Creates the diagnostic for a corrupt or truncated file, with `cause` as the detail.
pub fn create_corruption_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("corrupt or truncated: {cause}"))
}
