//! `auditwire drain`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{bail, ensure};
use auditwire_crds::ChannelState;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::process::{self, Process};
use crate::dispatcher::Dispatcher;
use crate::spool::WhenFull;

const ONLY_DEAD_LETTERS: u8 = 3;
/// How long someone at a terminal is kept waiting while nothing is delivered.
const PATIENCE: Duration = Duration::from_secs(60);
const STOP_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    process: process::Args,
    /// When to give up [default: after a minute without progress; in a pod, never]
    #[arg(long, value_name = "DURATION", value_parser = super::parse_duration, help_heading = "Draining")]
    timeout: Option<Duration>,
    /// Where to write each channel's number of dead letters, as JSON, if any are left
    #[arg(long, value_name = "FILE", help_heading = "Draining")]
    summary: Option<PathBuf>,
}

pub async fn main(args: Args) -> anyhow::Result<ExitCode> {
    let termination = super::termination()?;
    if !process::holds_a_spool(&args.process.data)? {
        // A pod may have gone before its sidecar ever started.
        ensure!(args.process.is_managed(), "{} holds no spool: check --data", args.process.data.display());
        return Ok(ExitCode::SUCCESS);
    }
    let (mut process, inbox) = Process::start(&args.process, WhenFull::Refuse)?;
    let at_once = CancellationToken::new();
    at_once.cancel();
    let inbox_is_empty = match inbox {
        Some(inbox) => inbox.run(at_once).await,
        None => true,
    };

    let (dispatcher, mut reporter) = (process.dispatcher.clone(), args.process.reporter());
    tokio::select! {
        () = termination => {}
        () = sleep(args.timeout.unwrap_or(Duration::MAX)) => {}
        () = wait_until_drained(&dispatcher, args.timeout.is_some() || args.process.is_managed()) => {}
        never = process.attend(&mut reporter) => match never {},
    }
    process.stop(Instant::now() + STOP_TIMEOUT, inbox_is_empty).await;
    if let Some(reporter) = &mut reporter {
        reporter.offer(dispatcher.report().await).await;
    }

    ensure!(inbox_is_empty, "the inbox could not be spooled");
    let left = leftovers(&dispatcher);
    if !left.is_empty() {
        bail!(
            "events are left: {}",
            left.iter().map(|left| format!("{} {}", left.pending, left.why)).collect::<Vec<_>>().join("; ")
        );
    }
    let dead_letters =
        dispatcher.spool.ledgers.named().into_iter().map(|(name, ledger)| (name, ledger.counts().dead_letters));
    let dead_letters: BTreeMap<_, _> = dead_letters.filter(|(_, count)| *count > 0).collect();
    if dead_letters.is_empty() {
        tracing::info!("nothing is left");
        return Ok(ExitCode::SUCCESS);
    }
    tracing::warn!(?dead_letters, "only dead letters are left: see `auditwire dlq list --data`");
    if let Some(path) = &args.summary {
        std::fs::write(path, serde_json::to_vec(&dead_letters)?)?;
    }
    Ok(ONLY_DEAD_LETTERS.into())
}

struct Leftover {
    pending: u64,
    why: String,
    /// Whether they can go out without a change to the configuration.
    can_move: bool,
}

fn leftovers(dispatcher: &Dispatcher) -> Vec<Leftover> {
    let ledgers = &dispatcher.spool.ledgers;
    let (mut left, mut others) = (Vec::new(), ledgers.named());
    for (health, counts) in dispatcher.channels() {
        others.remove(&health.name);
        let can_move = health.state != ChannelState::Suspended && !health.destination.is_empty();
        let why = format!("for {}: {}", health.name, health.message);
        left.extend((!counts.is_drained).then_some(Leftover { pending: counts.pending, why, can_move }));
    }
    let absent = others.into_iter().filter(|(_, ledger)| !ledgers.has_expired(ledger));
    let absent = absent.map(|(name, ledger)| (ledger, format!("for {name}, which is not in the configuration")));
    for (ledger, why) in
        absent.chain(ledgers.unclaimed().map(|ledger| (ledger, "for a first channel: configure one".to_owned())))
    {
        let pending = ledger.counts().pending;
        left.extend((pending > 0).then_some(Leftover { pending, why, can_move: false }));
    }
    left
}

async fn wait_until_drained(dispatcher: &Dispatcher, is_patient: bool) {
    let (mut least, mut last_progress) = (u64::MAX, Instant::now());
    loop {
        let left = leftovers(dispatcher);
        let pending = left.iter().map(|left| left.pending).sum();
        if pending < least {
            (least, last_progress) = (pending, Instant::now());
        }
        let is_hopeless = !left.iter().any(|left| left.can_move) || last_progress.elapsed() > PATIENCE;
        if left.is_empty() || (is_hopeless && !is_patient) {
            return;
        }
        // A drain pod may wait for days.
        sleep(last_progress.elapsed().clamp(Duration::from_millis(50), Duration::from_secs(1))).await;
    }
}
