//! `auditwire supervise`: the sidecar container's first process.
//!
//! A native sidecar that stops makes its whole pod unready, so this one never does until told to.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

const RESTART_DELAY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    #[arg(last = true, required = true)]
    arguments: Vec<OsString>,
}

pub async fn main(args: Args) -> anyhow::Result<ExitCode> {
    let (program, mut termination) = (std::env::current_exe()?, std::pin::pin!(super::termination()?));
    let mut is_stopping = false;
    loop {
        let outcome = match tokio::process::Command::new(&program).args(&args.arguments).spawn() {
            Ok(mut child) => tokio::select! {
                outcome = child.wait() => outcome,
                () = async { if is_stopping { tokio::time::sleep(RESTART_DELAY).await } else { (&mut termination).await } } => {
                    child.id().and_then(|id| Pid::from_raw(id.cast_signed())).map(|pid| kill_process(pid, Signal::TERM));
                    return Ok(if child.wait().await?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
                }
            },
            Err(error) => Err(error),
        };
        tracing::error!(?outcome, "the dispatcher ended");
        if is_stopping {
            return Ok(ExitCode::FAILURE);
        }
        // A stop that comes between two runs still gets one, to spool what is in the inbox.
        is_stopping = tokio::time::timeout(RESTART_DELAY, &mut termination).await.is_ok();
    }
}
