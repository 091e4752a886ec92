//! Puts the listener into a Keycloak installation, as two init steps of its pod.
//!
//! Keycloak refuses to start `--optimized` with a jar that its build has not seen, and a build with
//! no options resets those of the image. So the build is repeated with the options that it recorded.

mod build;
mod files;
mod install;
mod stage;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

const JAR: &str = "auditwire-keycloak.jar";

#[derive(Parser)]
#[command(version)]
enum Command {
    /// In the sidecar's image: copies the jar, and this program with its libraries, to a shared folder.
    Stage { jar: PathBuf, tools: PathBuf },
    /// In Keycloak's image: builds the listener in. If it cannot, Keycloak is left as it was.
    Install {
        #[command(flatten)]
        installation: install::Installation,
        /// Where to say why the listener could not be built in.
        #[arg(long, default_value = "/dev/termination-log")]
        failure_log: PathBuf,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Stage { jar, tools } => stage::run(&jar, &tools),
        Command::Install { installation, failure_log } => {
            // Without these two, Keycloak would start on empty or mismatched folders.
            installation.seed()?;
            match installation.prepare() {
                Ok(()) => installation.swap(),
                Err(error) => {
                    eprintln!("Keycloak starts without the listener: {error:#}");
                    let fix = format!("read the log of container auditwire-install, or bake {JAR} into the image");
                    let _ = std::fs::write(failure_log, format!("{error:#}: {fix}"));
                    Ok(())
                }
            }
        }
    }
}
