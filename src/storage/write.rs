//! Validated atomic writes. Every export and every stored file is written through this module.
//!
//! - An existing file is overwritten only if it has the same [`FileKind`] and a supported version.
//!   An empty file is treated as missing.
//! - The new content is validated first, so the game never writes a file that it cannot load.
//! - A regular file is replaced atomically. Symbolic links are followed. Streams are appended to.

use std::{
    fmt,
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Cursor, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::{Diagnostic, FileError, FileKind, Source, temp_file};

/// The maximum length of a chain of symbolic links, equal to Linux's limit.
const MAX_SYMLINK_DEPTH: usize = 40;

/// The destination of a write, after symbolic links are resolved.
enum WriteTarget {
    /// A pipe, a device or an open file descriptor such as `/dev/stdout`.
    Stream(PathBuf),
    /// A regular file, which need not exist. Neither path contains a symbolic link.
    File { directory: PathBuf, path: PathBuf },
}

impl WriteTarget {
    fn from_path(path: &Path) -> Result<Self, Diagnostic> {
        // Windows resolves a device name such as `NUL` to `\\.\NUL`.
        #[cfg(windows)]
        if let Ok(absolute_path) = std::path::absolute(path)
            && let Some(std::path::Component::Prefix(prefix)) = absolute_path.components().next()
            && matches!(prefix.kind(), std::path::Prefix::DeviceNS(_))
        {
            return Ok(Self::Stream(absolute_path));
        }
        let descriptor_directory = fs::canonicalize("/dev/fd").ok();
        let mut path = path.to_owned();
        for _ in 0..MAX_SYMLINK_DEPTH {
            let file_name = path.file_name().filter(|_| !path.is_dir());
            let file_name = file_name.ok_or_else(|| create_write_error("is a directory"))?;
            let parent = path.parent().filter(|parent| !parent.is_empty()).unwrap_or(".".as_ref());
            let directory = fs::canonicalize(parent).ok().filter(|directory| directory.is_dir());
            let directory = directory.ok_or_else(|| {
                create_write_error(format!("no such directory: {}", parent.display()))
            })?;
            path = directory.join(file_name);
            match fs::read_link(&path) {
                _ if Some(&directory) == descriptor_directory.as_ref() => {
                    return Ok(Self::Stream(path));
                }
                Ok(link_target) => path = directory.join(link_target),
                Err(_) if path.exists() && !path.is_file() => return Ok(Self::Stream(path)),
                Err(_) => return Ok(Self::File { directory, path }),
            }
        }
        Err(create_write_error("too many levels of symbolic links"))
    }

    fn into_path(self) -> PathBuf {
        let (Self::Stream(path) | Self::File { path, .. }) = self;
        path
    }
}

/// Resolves `path`. Returns an error if the existing file is read-only, or is invalid for `kind`.
fn resolve_writable_target(path: &Path, kind: &dyn FileKind) -> Result<WriteTarget, Diagnostic> {
    let target = WriteTarget::from_path(path)?;
    if let WriteTarget::File { path, .. } = &target
        && let Ok(metadata) = fs::metadata(path)
    {
        // A rename ignores the permissions of the file that it replaces, so check them here.
        if metadata.permissions().readonly() {
            return Err(create_write_error("the file is read-only"));
        }
        if metadata.len() > 0 {
            let mut content = BufReader::new(File::open(path).map_err(create_write_error)?);
            kind.validate_content(&mut content).map_err(|diagnostic| Diagnostic {
                cause: format!("{diagnostic}; refusing to overwrite"),
                ..diagnostic
            })?;
        }
    }
    Ok(target)
}

fn create_write_error(cause: impl fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot be written: {cause}"))
}

/// Checks that [`write_file`] can write a file of `kind` to `path`, so that a caller can fail
/// before it generates the content.
pub fn check_path_writable(path: &Path, kind: &dyn FileKind) -> Result<(), FileError> {
    let check_target = || match resolve_writable_target(path, kind)? {
        WriteTarget::Stream(_) => Ok(()),
        WriteTarget::File { directory, .. } => {
            tempfile::tempfile_in(directory).map(drop).map_err(create_write_error)
        }
    };
    check_target().map_err(|diagnostic| diagnostic.into_file_error(path))
}

/// Validates `bytes` as `kind`, and writes them to `path` atomically.
///
/// A crash leaves either the complete old file or the complete new file. Symbolic links are
/// followed. If `path` is a pipe or a device, `bytes` are appended to it.
///
/// # Errors
///
/// Returns an error if:
///
/// - `path` is a directory or a read-only file, or its parent directory does not exist;
/// - the existing file is not empty and fails validation by `kind`;
/// - `bytes` fail validation by `kind`, or exceed its size limit;
/// - an I/O operation fails.
pub fn write_file(path: &Path, kind: &dyn FileKind, bytes: &[u8]) -> Result<(), FileError> {
    write_validated_content(path, kind, &mut Cursor::new(bytes))
        .map_err(|diagnostic| diagnostic.into_file_error(path))
}

/// Writes the output of `write_content` to `path`, with the guarantees of [`write_file`].
///
/// `write_content` can be slow, so its output is spooled to an anonymous temporary file, which the
/// operating system deletes even if the process is killed.
pub fn write_file_streaming(
    path: &Path,
    kind: &dyn FileKind,
    write_content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), FileError> {
    let try_write = || {
        let spool_file = match resolve_writable_target(path, kind)? {
            WriteTarget::Stream(_) => tempfile::tempfile(),
            WriteTarget::File { directory, .. } => tempfile::tempfile_in(directory),
        };
        let mut writer = BufWriter::new(spool_file.map_err(create_write_error)?);
        write_content(&mut writer).map_err(create_write_error)?;
        let spool_file = writer.into_inner().map_err(create_write_error)?;
        write_validated_content(path, kind, &mut BufReader::new(spool_file))
    };
    try_write().map_err(|diagnostic| diagnostic.into_file_error(path))
}

fn write_validated_content(
    path: &Path,
    kind: &dyn FileKind,
    content: &mut (impl BufRead + Seek),
) -> Result<(), Diagnostic> {
    let target = resolve_writable_target(path, kind)?;
    let byte_count = content.seek(SeekFrom::End(0)).map_err(create_write_error)?;
    let convert_validation_error =
        |diagnostic| create_write_error(format!("the output would fail to load: {diagnostic}"));
    if kind.has_size_limit() {
        Source::check_size(path, byte_count).map_err(convert_validation_error)?;
    }
    content.rewind().map_err(create_write_error)?;
    kind.validate_content(content).map_err(convert_validation_error)?;
    content.rewind().map_err(create_write_error)?;
    match target {
        WriteTarget::Stream(path) => append_to_stream(&path, content),
        WriteTarget::File { directory, path } => {
            temp_file::replace_file_atomically(&directory, &path, content)
        }
    }
    .map_err(create_write_error)
}

fn append_to_stream(path: &Path, content: &mut impl BufRead) -> io::Result<()> {
    // Reopening a redirected stdout would create a second file offset, and later output on the
    // original descriptor would overwrite `content`.
    let stdout_target = WriteTarget::from_path("/dev/stdout".as_ref());
    if stdout_target.is_ok_and(|target| target.into_path() == path) {
        io::copy(content, &mut io::stdout())?;
        return io::stdout().flush();
    }
    io::copy(content, &mut File::options().append(true).open(path)?).map(drop)
}

/// Returns whether `path` is a pipe, a device or a file descriptor, to which writes are appended.
pub fn is_stream(path: &Path) -> bool {
    matches!(WriteTarget::from_path(path), Ok(WriteTarget::Stream(_)))
}

/// Returns whether `first_path` and `second_path` refer to the same file, which need not exist.
pub fn is_same_file(first_path: &Path, second_path: &Path) -> bool {
    // Detecting hard links requires opening both files, and opening a pipe would block.
    if first_path.is_file() && second_path.is_file() {
        return same_file::is_same_file(first_path, second_path).unwrap_or(false);
    }
    let resolve_path = |path| WriteTarget::from_path(path).ok().map(WriteTarget::into_path);
    let first_target = resolve_path(first_path);
    let second_target = resolve_path(second_path);
    first_target.is_some() && first_target == second_target
}

/// Creates `directory` and any missing parent directories.
///
/// # Errors
///
/// Returns an error if a path component is not a directory, or if an I/O operation fails.
pub fn create_directory(directory: &Path) -> Result<(), FileError> {
    fs::create_dir_all(directory).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::AlreadyExists => "a path component is not a directory".to_owned(),
            _ => error.to_string(),
        };
        Diagnostic::new(format!("cannot create directory: {cause}")).into_file_error(directory)
    })
}
