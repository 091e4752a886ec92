use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};

/// Copies a file, or a folder into another, replacing files of the same name.
///
/// Times are kept, because Keycloak knows its providers by them. Links are followed; the kernel ends a cycle.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let metadata = match fs::metadata(from) {
        Err(error) if error.kind() == ErrorKind::NotFound && from.is_symlink() => return Ok(()),
        other => other.with_context(|| format!("cannot read {}", from.display()))?,
    };
    if metadata.is_dir() {
        fs::create_dir_all(to).with_context(|| format!("cannot create {}", to.display()))?;
        return fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))
        });
    }
    remove(to)?;
    let copied = fs::copy(from, to).and_then(|_| File::open(to)?.set_modified(metadata.modified()?));
    copied.with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// Links each entry of `from` into `to`, unless `to` has one of that name.
pub fn link_the_rest(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let entry = entry?;
        let link = to.join(entry.file_name());
        if !link.exists() {
            std::os::unix::fs::symlink(entry.path(), link)?;
        }
    }
    Ok(())
}
