//! The data folder: one append-only log of events, and for each channel a ledger of how far it got.
//!
//! ```text
//! lock  state  reserve
//! log/<first sequence>.segment     checksummed frames of events
//! damaged/<segment>-<offset>       bytes that failed their checksum
//! channels/<name>/cursor           progress, counts and gaps
//! channels/<name>/dead/<sequence>.dead
//! subscriptions/<name>/            the same for a subscription, which holds no event of the log
//! ```
//!
//! - An append is answered only after `fdatasync`, and readers see nothing earlier.
//! - A segment that failed a write or a sync is never written to again.
//! - A cursor that falls back causes duplicates, never loss, so cursors are synced lazily.

mod cursor;
mod dead_letters;
pub mod frame;
mod gap;
mod import;
mod ledger;
mod ledgers;
mod log;
mod progress;
mod reader;
mod recent;
mod reserve;
mod scan;
mod sequences;
mod slots;
mod state;
mod usage;
mod writer;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use auditwire_crds::SpoolHealth;
use tokio::sync::{mpsc, oneshot};

pub use self::cursor::Risks;
pub use self::dead_letters::{DeadLetter, DeadLetters};
pub use self::gap::{Gap, GapCause, Notice, notice};
pub use self::ledger::{Counts, Ledger};
pub use self::ledgers::Ledgers;
pub use self::log::Log;
pub use self::progress::{Choice, Progress, Selection};
pub use self::reader::{Reader, Step, first_accepted_since};
use self::reserve::Reserve;
use self::state::State;
use self::writer::Request;
pub use self::writer::Writer;
use crate::event::Records;
use crate::host::{Millis, SharedHost};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum WhenFull {
    /// Drop the oldest events, and tell the channels that still needed them
    Shed,
    /// Keep the oldest events, and refuse new ones
    Refuse,
}

#[derive(Clone)]
pub struct Options {
    pub host: SharedHost,
    pub dir: PathBuf,
    pub limit_bytes: u64,
    pub when_full: WhenFull,
    /// The name under which events are accepted here.
    pub source: Arc<str>,
    /// The identity of the inbox that feeds this spool.
    pub inbox: Option<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum AppendError {
    #[error("the spool or its disk is full: {0}")]
    Full(String),
    #[error("undelivered events fill half of the spool, and the rest is kept for new ones: {0}")]
    HalfFull(String),
    #[error("the events are larger than the whole spool: send fewer at a time, or raise --spool-size")]
    LargerThanSpool,
    #[error("cannot write to the spool: {0}")]
    Disk(Arc<io::Error>),
    #[error("the dispatcher is stopping")]
    Stopped,
}

/// A handle on the spool. Nothing is appended unless its [`Writer`] runs.
#[derive(Clone)]
pub struct Spool {
    pub log: Arc<Log>,
    pub ledgers: Arc<Ledgers>,
    requests: mpsc::Sender<Request>,
    options: Arc<Options>,
    last_error: Arc<parking_lot::Mutex<Option<AppendError>>>,
}

impl Spool {
    /// Reads the newest segment and nothing else, so a backlog does not slow a restart.
    pub fn open(options: Options) -> io::Result<(Self, Writer)> {
        let options = Arc::new(options);
        let (mut state, reserve, ledgers) = recover(&options)?;
        let log = Arc::clone(&ledgers.log);
        let (requests, queue) = mpsc::channel(1024);
        let spool = Self { log, ledgers, requests, options, last_error: Arc::default() };
        if let Some(last_seen) = state.lost_its_inbox(spool.options.inbox.as_deref()) {
            spool.report_gap(&Gap { cause: GapCause::NeverClosed, count: 0, from: Some(last_seen), to: spool.now() });
        }
        state.begin(spool.options.inbox.clone(), spool.log.head(), spool.now())?;
        Ok((spool.clone(), Writer::new(spool, state, reserve, queue)))
    }

    /// For working on dead letters, without that counting as a run.
    pub fn open_ledgers(options: Options) -> io::Result<Arc<Ledgers>> {
        recover(&Arc::new(options)).map(|(.., ledgers)| ledgers)
    }

    /// Returns once the events are on disk.
    pub async fn append(&self, records: Records) -> Result<(), AppendError> {
        if records.count() == 0 {
            return Ok(());
        }
        let (done, outcome) = oneshot::channel();
        self.requests.send(Request::Append(records, done)).await.map_err(|_| AppendError::Stopped)?;
        outcome.await.unwrap_or(Err(AppendError::Stopped))
    }

    /// Syncs every cursor and ends the writer. `complete` says that no event was left in the inbox.
    pub async fn close(&self, complete: bool) {
        if self.requests.send(Request::Close { complete }).await.is_ok() {
            self.requests.closed().await;
        }
    }

    /// Tells every channel of events that never reached the spool.
    pub fn report_gap(&self, gap: &Gap) {
        tracing::error!(count = gap.count, reason = ?gap.cause, cause = gap.cause.explain(), "events were lost");
        self.ledgers.all().iter().for_each(|ledger| ledger.report_gap(gap));
    }

    /// A good size for one append.
    pub fn batch_bytes(&self) -> usize {
        writer::segment_bytes(self.options.limit_bytes).min(512 << 10) as usize
    }

    pub fn now(&self) -> Millis {
        self.options.host.now()
    }

    pub fn source(&self) -> &Arc<str> {
        &self.options.source
    }

    pub fn health(&self) -> SpoolHealth {
        SpoolHealth {
            used_bytes: self.log.bytes(),
            limit_bytes: self.options.limit_bytes,
            accepted: self.log.head() - 1,
            damaged: self.log.damaged(),
            error: self.last_error.lock().as_ref().map(ToString::to_string),
        }
    }
}

fn recover(options: &Arc<Options>) -> io::Result<(State, Arc<Reserve>, Arc<Ledgers>)> {
    options.host.create_dir(&options.dir)?;
    let state = State::open(options)?;
    let log = Arc::new(Log::recover(options, state.head())?);
    let reserve = Arc::new(Reserve::open(options)?);
    let ledgers = Arc::new(Ledgers::open(options, &log, &reserve)?);
    // Numbers that any ledger has seen are never given out again, even if their events are gone.
    log.raise_head(ledgers.all().iter().map(|ledger| ledger.high_water()).max().unwrap_or(0));
    options.host.sync_dir(&options.dir)?;
    Ok((state, reserve, ledgers))
}
