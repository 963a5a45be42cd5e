//! Writing a file so that it is never seen, or left, half written.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

/// Writes the file that `path` leads to in one step. One that exists keeps its owner and
/// permissions.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let (path, old) = match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => (std::path::absolute(path)?, None),
        found => found.and_then(|path| path.metadata().map(|old| (path, Some(old))))?,
    };
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("only a regular file can be rewritten"));
    }
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        // As for any new file, the umask takes from these.
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut new = builder.prefix(".apic-").tempfile_in(path.with_file_name(""))?;
    new.write_all(contents)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only the superuser may give a file away, and only a member may choose its group.
            _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(new.as_file(), None, Some(old.gid())));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.persist(&path)?;
    Ok(())
}
