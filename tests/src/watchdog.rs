//! Clean-up that happens however the test binary ends.
//!
//! Statics are never dropped and SIGKILL runs no code, so the work is left to a shell that waits on
//! a pipe. The kernel closes our end when we are gone.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Runs a shell script when this process ends, unless it was dropped first.
pub struct Watchdog(Child);

impl Watchdog {
    /// The script sees `argument` as `$1`.
    pub fn new(script: &str, argument: impl AsRef<OsStr>) -> Self {
        let shell = Command::new("sh")
            .args(["-c", &format!("read -r _; {script}"), "watchdog"])
            .arg(argument)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // In a group of its own, Ctrl-C does not end it along with the test.
            .process_group(0)
            .spawn();
        Self(shell.expect("sh starts"))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Killed while the pipe is still open, so the script never runs.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
