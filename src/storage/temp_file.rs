//! Atomic file replacement: write a temporary file in the same directory, then rename it.
//!
//! The writer holds a lock on its temporary file. The operating system releases the lock when the
//! process terminates, so an unlocked temporary file is stale and can be removed.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::Path,
    thread,
    time::Duration,
};

use tempfile::NamedTempFile;

const TEMP_FILE_PREFIX: &str = ".glyphdelve-";
const TEMP_FILE_SUFFIX: &str = ".part";
const RENAME_RETRY_COUNT: u32 = 10;
const RENAME_RETRY_INTERVAL: Duration = Duration::from_millis(25);

/// Atomically replaces the file at `path` with `content`, preserving its owner and permissions, and
/// removes the stale temporary files in `directory`. `path` must be in `directory`, and must not be
/// a symbolic link.
pub(super) fn replace_file_atomically(
    directory: &Path,
    path: &Path,
    content: &mut impl Read,
) -> io::Result<()> {
    remove_stale_temp_files(directory);
    let mut temp_file = create_locked_temp_file(directory)?;
    if let Ok(old_metadata) = fs::metadata(path) {
        // Errors are ignored, because some file systems support neither owners nor permissions.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            _ = fchown(temp_file.as_file(), Some(old_metadata.uid()), Some(old_metadata.gid()));
        }
        _ = temp_file.as_file().set_permissions(old_metadata.permissions());
    }
    io::copy(content, temp_file.as_file_mut())?;
    sync_file_if_supported(temp_file.as_file())?;
    rename_file_with_retry(temp_file.path(), path)?;
    temp_file.disable_cleanup(true);
    // Syncing the directory makes the rename durable. Not every platform supports this.
    _ = File::open(directory).and_then(|handle| handle.sync_all());
    Ok(())
}

/// Calls `sync_all` on `file`, and ignores "unsupported" errors. Some network file systems, such as
/// SMB on macOS, reject every sync.
fn sync_file_if_supported(file: &File) -> io::Result<()> {
    let is_unsupported = |error: &io::Error| {
        matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
            || (cfg!(unix) && error.raw_os_error() == Some(libc::ENOTSUP))
    };
    file.sync_all().or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

/// Renames `source` to `destination`, and retries on `PermissionDenied`. Windows returns that error
/// while another process, such as a virus scanner, has `destination` open.
fn rename_file_with_retry(source: &Path, destination: &Path) -> io::Result<()> {
    for _ in 0..RENAME_RETRY_COUNT {
        match fs::rename(source, destination) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                thread::sleep(RENAME_RETRY_INTERVAL);
            }
            result => return result,
        }
    }
    fs::rename(source, destination)
}

fn create_locked_temp_file(directory: &Path) -> io::Result<NamedTempFile> {
    loop {
        // Unlike `tempfile_in`, `make_in` creates the file with the default permissions.
        let temp_file = tempfile::Builder::new()
            .prefix(TEMP_FILE_PREFIX)
            .suffix(TEMP_FILE_SUFFIX)
            .make_in(directory, |path| File::create_new(path))?;
        // If the file system has no locks, `remove_stale_temp_files` cannot lock the file either.
        _ = temp_file.as_file().lock();
        // Another process may have removed the file between its creation and the lock.
        if temp_file.path().exists() {
            return Ok(temp_file);
        }
    }
}

/// Removes the unlocked temporary files in `directory`, which terminated processes have left.
pub fn remove_stale_temp_files(directory: &Path) {
    let is_temp_file = |entry: &fs::DirEntry| {
        entry.file_name().to_str().is_some_and(|name| {
            name.starts_with(TEMP_FILE_PREFIX) && name.ends_with(TEMP_FILE_SUFFIX)
        }) && entry.file_type().is_ok_and(|file_type| file_type.is_file())
    };
    for entry in fs::read_dir(directory).into_iter().flatten().flatten().filter(is_temp_file) {
        if let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}
