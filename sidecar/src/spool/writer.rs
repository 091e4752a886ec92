//! The one task that changes the log. Appends that arrive while it syncs share the next sync.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use auditwire_telemetry::seldom;
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::cursor::Risks;
use super::frame;
use super::log::Segment;
use super::reader::{Reader, Step};
use super::recent::{Recent, Stretch};
use super::reserve::Reserve;
use super::state::State;
use super::{AppendError, Spool, WhenFull};
use crate::event::Records;
use crate::host::{File, is_disk_full};

const WRITE_BYTES: usize = 256 << 10;
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(5);
/// How long settled events stay, for channels whose configuration arrives late.
const RETENTION: Duration = Duration::from_secs(600);

type Done = oneshot::Sender<Result<(), AppendError>>;

pub(super) enum Request {
    Append(Records, Done),
    Close { complete: bool },
}

pub struct Writer {
    spool: Spool,
    state: State,
    reserve: Arc<Reserve>,
    queue: mpsc::Receiver<Request>,
    /// The segment that takes appends. After a restart or a failure, a new one is begun.
    active: Option<(Segment, Arc<dyn File>)>,
    segment_bytes: u64,
    /// Everything below this sequence has been settled since this time.
    settled: (u64, Instant),
}

impl Writer {
    pub(super) fn new(spool: Spool, state: State, reserve: Arc<Reserve>, queue: mpsc::Receiver<Request>) -> Self {
        let segment_bytes = segment_bytes(spool.options.limit_bytes);
        Self { spool, state, reserve, queue, active: None, segment_bytes, settled: (0, Instant::now()) }
    }

    /// Blocks on the disk, so it wants a thread of its own.
    pub async fn run(mut self) {
        let mut housekeeping = tokio::time::interval(HOUSEKEEPING_INTERVAL);
        housekeeping.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            let mut next = tokio::select! {
                biased;
                _ = housekeeping.tick() => {
                    self.keep_house().unwrap_or_else(|error| seldom!(warn, cause = %error, "cannot tidy the spool"));
                    continue;
                }
                request = self.queue.recv() => request,
            };
            let (mut group, mut waiting, mut bytes) = (Vec::new(), Vec::new(), 0);
            while let Some(Request::Append(records, done)) =
                next.take_if(|request| matches!(request, Request::Append(..)))
            {
                let size = self.size_of(&records);
                if size > self.spool.options.limit_bytes - self.segment_bytes {
                    let _ = done.send(Err(AppendError::LargerThanSpool));
                } else {
                    bytes += size;
                    group.push(records);
                    waiting.push(done);
                }
                if bytes < self.segment_bytes {
                    next = self.queue.try_recv().ok();
                }
            }
            if !group.is_empty() {
                let outcome = self.append(&group, bytes);
                self.note(&outcome);
                waiting.into_iter().for_each(|done| drop(done.send(outcome.clone())));
            }
            if let Some(Request::Close { complete }) = next {
                return self.close(complete);
            }
        }
    }

    /// An upper bound on what the records take in the log.
    fn size_of(&self, records: &Records) -> u64 {
        records.runs().map(|(run, _)| frame::size(self.spool.source(), run) as u64).sum()
    }

    fn note(&self, outcome: &Result<(), AppendError>) {
        match (std::mem::replace(&mut *self.spool.last_error.lock(), outcome.clone().err()), outcome) {
            (None, Err(error)) => tracing::error!(cause = %error, "the spool takes no events"),
            (Some(_), Ok(())) => tracing::info!("the spool takes events again"),
            _ => {}
        }
    }

    fn append(&mut self, group: &[Records], bytes: u64) -> Result<(), AppendError> {
        let disk = |error| AppendError::Disk(Arc::new(error));
        loop {
            if self.spool.log.bytes() + bytes <= self.spool.options.limit_bytes {
                match self.write(group) {
                    Err(error) if is_disk_full(&error) => {}
                    outcome => return outcome.map_err(disk),
                }
            }
            if !self.free_oldest().map_err(disk)? {
                return Err(AppendError::Full(self.spool.ledgers.explain_hold()));
            }
        }
    }

    fn write(&mut self, group: &[Records]) -> io::Result<()> {
        let (log, head) = (Arc::clone(&self.spool.log), self.spool.log.head());
        let (segment, file) = match self.active.take() {
            Some((segment, file)) if segment.bytes < self.segment_bytes => (segment, file),
            _ => {
                // The disk may be smaller than the spool is allowed to be.
                let room = log.host.free_bytes(&log.dir)?.saturating_add(log.bytes());
                self.segment_bytes = segment_bytes(self.spool.options.limit_bytes.min(room));
                self.reserve.claim_share_of(room);
                let file = log.host.create(&log.path(head))?;
                log.host.sync_dir(&log.dir)?;
                (Segment { first: head, end: head, bytes: 0 }, file)
            }
        };
        self.reserve.restore()?;
        match self.write_frames(segment, &*file, group).and_then(|grown| file.sync().map(|()| grown)) {
            Ok((grown, growth)) => {
                log.publish(grown, growth);
                self.active = Some((grown, file));
                Ok(())
            }
            Err(error) => {
                // If this fails too, the next segment's name marks where the sound frames end.
                let _ = file.truncate(segment.bytes);
                Err(error)
            }
        }
    }

    /// Returns the grown segment, and as much of what was written as is worth keeping in memory.
    fn write_frames(&self, mut segment: Segment, file: &dyn File, group: &[Records]) -> io::Result<(Segment, Recent)> {
        let (now, source) = (self.spool.now(), self.spool.source());
        let (mut frames, mut growth) = (group.iter().flat_map(Records::runs), Recent::default());
        // With one cursor, nothing is read twice.
        let is_shared = self.spool.ledgers.all().len() > 1;
        loop {
            let (mut chosen, mut size) = (Vec::new(), 0);
            while size < WRITE_BYTES
                && let Some((records, count)) = frames.next()
            {
                size += frame::size(source, records);
                chosen.push((records, count));
            }
            if chosen.is_empty() {
                return Ok((segment, growth));
            }
            let (offset, mut bytes) = (segment.bytes, Vec::with_capacity(size));
            for (records, count) in chosen {
                frame::encode(&mut bytes, segment.end, count, now, source, records);
                segment.end += u64::from(count);
            }
            file.write(offset, &bytes)?;
            segment.bytes += bytes.len() as u64;
            if is_shared {
                growth.push(segment.first, Arc::new(Stretch { offset, bytes, is_original: true }));
            }
        }
    }

    /// Drops the oldest segment to make room. Returns false if there is none that may go.
    fn free_oldest(&mut self) -> io::Result<bool> {
        let Some(oldest) = self.spool.log.oldest() else { return Ok(false) };
        let mut behind = self.spool.ledgers.holding();
        behind.retain(|ledger| ledger.floor() < oldest.end);
        if !behind.is_empty() {
            if self.spool.options.when_full == WhenFull::Refuse {
                return Ok(false);
            }
            seldom!(error, cause = self.spool.ledgers.explain_hold(), "the spool is full: dropping its oldest events");
            let mut reader =
                Reader::new(&self.spool.log, behind.iter().map(|ledger| ledger.floor()).min().unwrap_or(oldest.first));
            while reader.position() < oldest.end {
                let step = reader.step()?;
                for ledger in &behind {
                    match &step {
                        Step::Event { sequence, event, .. } => ledger.edit().shed(*sequence, event),
                        Step::Lost { sequences, after, before } => {
                            ledger.edit().lose(Risks::All, sequences.clone(), *after, *before)
                        }
                        Step::End => {}
                    }
                }
            }
            behind.iter().for_each(|ledger| ledger.changed.notify_one());
        }
        self.remove_oldest(oldest).map(|()| true)
    }

    fn remove_oldest(&mut self, oldest: Segment) -> io::Result<()> {
        // A cursor that fell back to events that are gone would report them as lost.
        self.sync_cursors();
        self.active.take_if(|(active, _)| active.first == oldest.first);
        self.spool.log.remove_oldest()
    }

    fn sync_cursors(&self) {
        self.spool.ledgers.all().iter().for_each(|ledger| ledger.sync_or_warn());
    }

    fn keep_house(&mut self) -> io::Result<()> {
        let head = self.spool.log.head();
        self.spool.log.forget_recent();
        self.sync_cursors();
        if self.state.head() != head {
            self.state.save(head, self.spool.now())?;
        }
        let floor = self.spool.ledgers.holding().iter().map(|ledger| ledger.floor()).min().unwrap_or(0);
        let (settled, since) = self.settled;
        if since.elapsed() >= RETENTION {
            while let Some(oldest) = self.spool.log.oldest().filter(|oldest| oldest.end <= settled.min(floor)) {
                self.remove_oldest(oldest)?;
            }
            self.settled = (floor, Instant::now());
        }
        Ok(())
    }

    fn close(mut self, complete: bool) {
        self.sync_cursors();
        if complete {
            self.state.close_inbox();
        }
        if let Err(error) = self.state.save(self.spool.log.head(), self.spool.now()) {
            tracing::warn!(cause = %error, "cannot mark the spool as closed");
        }
    }
}

/// Room is freed a segment at a time, so a small spool needs small ones.
pub(super) fn segment_bytes(room: u64) -> u64 {
    (room / 16).clamp(4 << 10, 16 << 20)
}
