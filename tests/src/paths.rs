//! Where the checkout, the downloads and the built programs are.

use std::env;
use std::path::{Path, PathBuf};

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is inside the workspace")
}

/// The folder that `scripts/install.sh` fills.
pub fn cache() -> PathBuf {
    if let Some(folder) = variable("AUDITWIRE_CACHE") {
        return folder;
    }
    variable("XDG_CACHE_HOME")
        .unwrap_or_else(|| variable("HOME").expect("HOME is set").join(".cache"))
        .join("auditwire")
}

/// A program of this workspace, built with the same profile as the running test.
pub fn built(program: &str) -> PathBuf {
    let test = env::current_exe().expect("the test knows its own path");
    let mut candidates = test.ancestors().skip(1).take(2).map(|folder| folder.join(program));
    candidates
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{program} is not built: run `cargo build --workspace --bin {program}`"))
}

/// The `auditwire` program under test. `AUDITWIRE_BIN` names another build.
pub fn auditwire() -> PathBuf {
    variable("AUDITWIRE_BIN").unwrap_or_else(|| built("auditwire"))
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
