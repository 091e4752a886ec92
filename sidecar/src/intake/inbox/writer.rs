//! The files of one listener process: read, spooled, erased and in the end deleted.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use auditwire_crds::{InboxHealth, ListenerHello};
use rustix::process::{Flock, FlockType, fcntl_getlk};
use tokio::sync::watch;
use tokio::time::Instant;

use super::Backlog;
use super::line::{self, Line};
use super::segment::{self, Segment, Window};
use super::transactions::{Fate, Span, Transactions};
use crate::event::Records;
use crate::host::existing;
use crate::intake::read_events;
use crate::intake::rewrite::Rewriter;
use crate::spool::{Gap, GapCause, Spool};

pub struct Writer {
    dir: PathBuf,
    id: String,
    alive: bool,
    hello: Option<ListenerHello>,
    /// Opened when reading reaches them.
    segments: BTreeMap<u64, Option<Segment>>,
    /// Every segment below this counter has been read to its end.
    reading: u64,
    transactions: Transactions,
}

impl Writer {
    pub fn new(dir: &Path, id: &str) -> Self {
        let (segments, transactions) = Default::default();
        Self { dir: dir.to_owned(), id: id.to_owned(), alive: true, hello: None, segments, reading: 0, transactions }
    }

    pub fn is_alive(&self) -> bool {
        self.alive
    }

    pub fn is_finished(&self) -> bool {
        !self.alive && self.segments.is_empty()
    }

    pub fn hello_if_alive(&self) -> Option<&ListenerHello> {
        self.hello.as_ref().filter(|_| self.alive)
    }

    pub fn add_segment(&mut self, counter: u64) {
        if counter >= self.reading {
            self.segments.entry(counter).or_default();
        }
    }

    fn lock_path(&self) -> PathBuf {
        self.dir.join(format!("{}.lock", self.id))
    }

    /// Java's `FileLock` is an `fcntl` lock, which `flock` would not see.
    pub fn check_pulse(&mut self) -> io::Result<()> {
        self.alive = match existing(File::open(self.lock_path()))? {
            Some(lock) => fcntl_getlk(&lock, &Flock::from(FlockType::WriteLock))?.is_some(),
            None => false,
        };
        Ok(())
    }

    /// Whether events that were read still wait for the spool.
    pub fn is_waiting(&self) -> bool {
        !self.transactions.decided.is_empty()
    }

    /// Spools one batch. After a failure the same lines are tried again.
    pub async fn spool_some(&mut self, spool: &Spool, health: &watch::Sender<InboxHealth>) -> io::Result<Backlog> {
        let (batch_bytes, mut window) = (spool.batch_bytes(), Window::default());
        let unread = if self.is_waiting() { Backlog::Remains } else { self.read_lines(batch_bytes, &mut window)? };

        let mut bytes = 0;
        let fits = |(span, _): &&(Span, Fate)| {
            bytes += span.bytes;
            bytes - span.bytes < batch_bytes
        };
        let batch: Vec<_> = self.transactions.decided.iter().take_while(fits).copied().collect();
        let (records, gaps) = self.load(&batch, window, spool)?;
        spool.append(records).await.map_err(io::Error::other)?;
        for gap in gaps {
            health.send_modify(|health| health.missed = health.missed.saturating_add(gap.count));
            spool.report_gap(&gap);
        }
        self.transactions.decided.drain(..batch.len());
        self.erase(batch.into_iter().map(|(span, _)| span).collect())?;
        self.delete_finished()?;
        Ok(if self.transactions.decided.is_empty() { unread } else { Backlog::Remains })
    }

    /// Leaves what it read last in `window`.
    fn read_lines(&mut self, mut budget: usize, window: &mut Window) -> io::Result<Backlog> {
        let (now, newest) = (Instant::now(), self.segments.last_key_value().map(|(counter, _)| *counter));
        for (&counter, segment) in self.segments.range_mut(self.reading..) {
            require_known_format(self.hello.as_ref())?;
            if segment.is_none() {
                *segment = existing(Segment::open(&self.dir.join(segment::name(&self.id, counter)), counter))?;
            }
            if let Some(segment) = segment {
                let has_more;
                (*window, has_more) = segment.read_on(budget)?;
                for (span, text) in window.lines() {
                    match Line::parse(text) {
                        Line::Hello(hello) => require_known_format(Some(self.hello.insert(hello)))?,
                        line => self.transactions.read(&line, span, now),
                    }
                }
                budget = budget.saturating_sub(window.size());
                if has_more || budget == 0 {
                    return Ok(Backlog::Remains);
                }
            }
            // A writer never returns to a segment. A line that it left unfinished was never committed.
            if !self.alive || Some(counter) != newest {
                self.reading = counter + 1;
            }
        }
        self.transactions.give_up(self.alive, now);
        Ok(Backlog::None)
    }

    fn segment(&self, counter: u64) -> io::Result<&Segment> {
        self.segments.get(&counter).and_then(Option::as_ref).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn load(&self, batch: &[(Span, Fate)], checked: Window, spool: &Spool) -> io::Result<(Records, Vec<Gap>)> {
        let bytes: usize = batch.iter().map(|(span, _)| span.bytes).sum();
        let (mut records, mut rewriter) = (Records::with_capacity(bytes + bytes / 4), Rewriter::default());
        let (mut gaps, mut unreadable, now) = (Vec::new(), 0, spool.now());
        let mut earlier = Window::default();
        for &(span, fate) in batch {
            let line = match (fate, checked.get(span)) {
                (Fate::Erase, _) => continue,
                (Fate::Lose, _) => Line::Damaged,
                (_, Some(text)) => Line::parse_sound(text),
                (_, None) => Line::parse(self.segment(span.segment)?.read_again(span, &mut earlier)?),
            };
            match line {
                Line::Event { json, .. } => {
                    let in_doubt = fate == Fate::AcceptInDoubt;
                    let text = encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(json);
                    let outcome = text.map(|text| read_events(&text, now, in_doubt, &mut rewriter, &mut records));
                    unreadable += u64::from(!matches!(outcome, Some(Ok(()))));
                }
                Line::Missed { count, from, to } => {
                    gaps.push(Gap { cause: GapCause::InboxOverflow, count, from: Some(from), to })
                }
                _ => unreadable += 1,
            }
        }
        gaps.extend((unreadable > 0).then_some(Gap {
            cause: GapCause::InboxDamaged,
            count: unreadable,
            from: None,
            to: now,
        }));
        Ok((records, gaps))
    }

    /// Goes in file order, so that a crash cannot leave events whose mark is gone.
    fn erase(&self, mut spans: Vec<Span>) -> io::Result<()> {
        spans.sort();
        for run in spans.chunk_by(|a, b| a.segment == b.segment && a.offset + a.bytes as u64 == b.offset) {
            let mut blanks = Vec::with_capacity(run.iter().map(|span| span.bytes).sum());
            for span in run {
                blanks.resize(blanks.len() + span.bytes - 1, b' ');
                blanks.push(b'\n');
            }
            self.segment(run[0].segment)?.overwrite(run[0].offset, &blanks)?;
        }
        Ok(())
    }

    fn delete_finished(&mut self) -> io::Result<()> {
        let read = self.segments.range(..self.reading).map(|(counter, _)| *counter);
        for counter in read.filter(|counter| !self.transactions.needs(*counter)).collect::<Vec<_>>() {
            existing(std::fs::remove_file(self.dir.join(segment::name(&self.id, counter))))?;
            self.segments.remove(&counter);
        }
        if self.is_finished() {
            existing(std::fs::remove_file(self.lock_path()))?;
        }
        Ok(())
    }
}

fn require_known_format(hello: Option<&ListenerHello>) -> io::Result<()> {
    match hello.map(|hello| hello.format) {
        None | Some(line::FORMAT) => Ok(()),
        Some(other) => {
            Err(io::Error::other(format!("the listener writes inbox format {other}: upgrade the dispatcher")))
        }
    }
}
