//! Installs the servers that tests need, so that a fresh machine needs no set-up.

use std::process::{Command, Stdio};

use crate::paths;

/// Runs `scripts/install.sh COMPONENT`, which does nothing when the component is there.
pub fn install(component: &str) {
    // Output is inherited, past the test runner's capture: a first download takes a while.
    let status = Command::new(paths::repository().join("scripts/install.sh"))
        .arg(component)
        .env("AUDITWIRE_CACHE", paths::cache())
        .stdin(Stdio::null())
        .status()
        .expect("scripts/install.sh starts");
    assert!(status.success(), "scripts/install.sh {component} failed: {status}");
}
