//! The command line.

mod backfill;
mod check;
mod client;
mod dlq;
mod drain;
mod exit;
mod files;
mod moment;
mod preview;
mod process;
mod progress;
mod run;
mod send;
mod status;
mod supervise;
mod table;
mod tail;
mod upload;
mod validate;
mod verify;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};

/// Spools Keycloak events on disk and delivers them to any number of destinations.
#[derive(Parser)]
#[command(name = "auditwire", version, after_help = exit::HELP)]
enum Command {
    /// Run the dispatcher
    #[command(
        after_help = "Example:\n  auditwire run -f channels.yaml --data /var/lib/auditwire --inbox /run/auditwire/inbox"
    )]
    Run(run::Args),
    /// Check a configuration, without connecting to anything
    #[command(
        after_help = "Examples:\n  auditwire validate -f channels.yaml\n  kubectl get auditchannels -o yaml | auditwire validate --without-secrets -f -"
    )]
    Validate(validate::Args),
    /// Connect to each destination and fallback, and say what is wrong
    #[command(after_help = check::HELP)]
    Check(check::Args),
    /// Print what each channel would send for the events in a file
    #[command(after_help = "Example:\n  auditwire preview -f channels.yaml --channel siem keycloak.log")]
    Preview(preview::Args),
    /// Show the channels of a running dispatcher
    #[command(after_help = status::HELP)]
    Status(status::Args),
    /// Show events as a running dispatcher accepts them
    #[command(after_help = tail::HELP)]
    Tail(tail::Args),
    /// Send files of events, or Keycloak's logs, to a running dispatcher
    #[command(after_help = send::HELP)]
    Send(send::Args),
    /// Send the events that Keycloak has stored to a running dispatcher
    #[command(after_help = backfill::HELP)]
    Backfill(backfill::Args),
    /// List, show, replay or purge the events that destinations rejected
    #[command(after_help = "Examples:\n  auditwire dlq list\n  auditwire dlq replay siem")]
    Dlq(dlq::Args),
    /// Check that an export from a channel with integrity is complete and unaltered
    #[command(after_help = verify::AFTER_HELP)]
    Verify(verify::Args),
    /// Deliver a spool that was left behind
    #[command(after_help = "Exits with 0 when nothing is left, 3 when only dead letters are, and otherwise 1.")]
    Drain(drain::Args),
    /// Print a shell's script for completing commands and options
    #[command(after_help = "Example:\n  source <(auditwire completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Run another command of this program, and restart it whenever it ends
    #[command(hide = true)]
    Supervise(supervise::Args),
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Output {
    Table,
    Json,
}

pub fn main() -> ExitCode {
    let command = Command::parse();
    let is_service = matches!(command, Command::Run(_) | Command::Drain(_) | Command::Supervise(_));
    let outcome = set_up().and_then(|runtime| {
        let outcome = runtime.block_on(async {
            match command {
                Command::Run(args) => run::main(args).await,
                Command::Validate(args) => validate::main(args),
                Command::Preview(args) => preview::main(args),
                Command::Status(args) => status::main(args).await,
                Command::Check(args) => check::main(args).await,
                Command::Tail(args) => tail::main(args).await,
                Command::Send(args) => send::main(args).await,
                Command::Backfill(args) => backfill::main(args).await,
                Command::Completions { shell } => print_completions(shell),
                Command::Dlq(args) => dlq::main(args).await,
                Command::Verify(args) => verify::main(args),
                Command::Drain(args) => drain::main(args).await,
                Command::Supervise(args) => supervise::main(args).await,
            }
        });
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| exit::report(&error, is_service))
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    // The generator panics when it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut <Command as clap::CommandFactory>::command(), "auditwire", &mut script);
    std::io::Write::write_all(&mut std::io::stdout(), &script)?;
    Ok(ExitCode::SUCCESS)
}

fn set_up() -> anyhow::Result<tokio::runtime::Runtime> {
    auditwire_telemetry::log::start(&[])?;
    crate::destination::tls::install_cryptography();
    crate::host::keep_freed_memory();
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

/// Resolves at SIGTERM or SIGINT. They are caught from the call on, not from the first poll.
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    auditwire_crds::Period::try_from(text.to_owned()).map(|period| period.duration())
}
