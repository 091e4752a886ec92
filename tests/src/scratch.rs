//! Temporary folders that go away even when a static holds them or the test binary is killed.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::watchdog::Watchdog;

/// The servers that write here are being killed at the same moment, hence the second try.
const REMOVE: &str = r#"rm -rf -- "$1" || { sleep 2; rm -rf -- "$1"; }"#;

static ROOT: LazyLock<(TempDir, Watchdog)> = LazyLock::new(|| {
    let root = TempDir::with_prefix("auditwire-test-").expect("a temporary folder");
    let watchdog = Watchdog::new(REMOVE, root.path());
    (root, watchdog)
});

/// A fresh folder, removed on drop.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new(name: &str) -> Self {
        let folder = TempDir::with_prefix_in(format!("{name}-"), ROOT.0.path());
        Self(folder.expect("a temporary folder"))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    /// Creates or replaces a file in one step, so that no reader sees half of it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let (draft, path) = (self.join(".draft"), self.join(name));
        fs::create_dir_all(path.parent().expect("inside the folder")).expect("a folder");
        fs::write(&draft, contents).expect("a scratch file is written");
        fs::rename(&draft, &path).expect("a scratch file is renamed");
        path
    }
}
