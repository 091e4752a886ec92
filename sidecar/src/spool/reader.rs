//! Reads the log forward from a sequence. Every number comes out once: as an event, or as lost.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::log::{Log, Segment};
use super::scan::{Found, Scan};
use crate::event::{Event, first_record};
use crate::host::{Millis, existing};

pub enum Step<'a> {
    Event {
        sequence: u64,
        event: Event<'a>,
        /// What `event` was decoded from.
        record: &'a [u8],
        source: &'a Arc<str>,
        accepted: Millis,
    },
    /// These sequences were dropped or damaged. The events around them bound when they were accepted.
    Lost { sequences: Range<u64>, after: Option<Millis>, before: Millis },
    /// Nothing more, for now.
    End,
}

pub struct Reader {
    log: Arc<Log>,
    next: u64,
    scan: Option<Scan>,
    /// What is left of the current frame: sequences, and where their records are.
    sequences: Range<u64>,
    records: Range<u64>,
    source: Arc<str>,
    accepted: Option<Millis>,
}

impl Reader {
    pub fn new(log: &Arc<Log>, from: u64) -> Self {
        Self {
            log: Arc::clone(log),
            next: from,
            scan: None,
            sequences: 0..0,
            records: 0..0,
            source: "".into(),
            accepted: None,
        }
    }

    pub fn position(&self) -> u64 {
        self.next
    }

    pub fn skip_to(&mut self, sequence: u64) {
        self.next = self.next.max(sequence);
    }

    pub fn step(&mut self) -> io::Result<Step<'_>> {
        while self.next >= self.sequences.end {
            if let Some(step) = self.enter_frame()? {
                return Ok(step);
            }
        }
        let sequence = self.next;
        self.next += 1;
        let mut record = None;
        while self.sequences.start <= sequence {
            record = self.scan.as_ref().and_then(|scan| first_record(scan.loaded(self.records.clone())));
            self.records.start += record.map_or(0, |record| record.len() as u64);
            self.sequences.start += 1;
        }
        let accepted = self.accepted.unwrap_or_default();
        Ok(match record.zip(record.and_then(Event::decode)) {
            Some((record, event)) => Step::Event { sequence, event, record, source: &self.source, accepted },
            None => Step::Lost { sequences: sequence..self.next, after: self.accepted, before: accepted },
        })
    }

    /// Moves towards the frame that holds the next sequence, or says why there is none.
    fn enter_frame(&mut self) -> io::Result<Option<Step<'static>>> {
        let head = self.log.head();
        if self.next >= head {
            return Ok(Some(Step::End));
        }
        let segment = match self.log.locate(self.next) {
            Some(segment) if segment.first <= self.next => segment,
            later => return Ok(Some(self.lose_until(later.map_or(head, |segment| segment.first), None))),
        };
        match self.enter_frame_of(segment) {
            // The writer dropped the segment meanwhile.
            Err(_) if self.log.tail() > segment.first => Ok(None),
            outcome => outcome,
        }
    }

    fn enter_frame_of(&mut self, segment: Segment) -> io::Result<Option<Step<'static>>> {
        if self.scan.as_ref().is_none_or(|scan| scan.segment != segment.first) {
            self.scan = existing(Scan::open(&self.log, segment.first))?;
        }
        let Some(scan) = &mut self.scan else { return Ok(Some(self.lose_until(segment.end, None))) };
        let start = scan.offset;
        let found = scan.peek(&self.log, segment.bytes).and_then(|found| match found {
            Found::Frame(header) if (header.first..header.end).contains(&self.next) => {
                scan.load(&self.log, start, header.frame_bytes(), segment.bytes).map(|_| found)
            }
            _ => Ok(found),
        });
        let header = match found {
            Ok(Found::Frame(header)) => header,
            Ok(Found::Junk(range)) => {
                self.log.keep_aside(segment.first, &*scan.file, range);
                return Ok(None);
            }
            Ok(Found::End) => return Ok(Some(self.lose_until(segment.end, None))),
            // Someone cut the file short while it was in use.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                let bytes = scan.file.size()?;
                return if bytes < segment.bytes {
                    self.enter_frame_of(Segment { bytes, ..segment })
                } else {
                    Err(error)
                };
            }
            Err(error) => return Err(error),
        };
        if header.first > self.next {
            return Ok(Some(self.lose_until(header.first.min(segment.end), Some(header.accepted))));
        }
        scan.offset += header.frame_bytes() as u64;
        self.accepted = Some(header.accepted);
        if header.end <= self.next {
            return Ok(None);
        }
        let end = header.end.min(segment.end);
        let Some((source, records)) = scan.frame(start, &header) else {
            self.log.keep_aside(segment.first, &*scan.file, start..scan.offset);
            return Ok(Some(self.lose_until(end, Some(header.accepted))));
        };
        if source != &*self.source {
            self.source = source.into();
        }
        self.sequences = header.first..end;
        self.records = scan.offset - records.len() as u64..scan.offset;
        Ok(None)
    }

    fn lose_until(&mut self, end: u64, before: Option<Millis>) -> Step<'static> {
        let sequences = std::mem::replace(&mut self.next, end)..end;
        Step::Lost { sequences, after: self.accepted, before: before.unwrap_or_else(|| self.log.host.now()) }
    }
}

/// The first sequence that was accepted at `time` or later.
pub fn first_accepted_since(log: &Arc<Log>, time: Millis) -> io::Result<u64> {
    let mut from = log.tail();
    for segment in log.segments().iter().rev() {
        if matches!(Reader::new(log, segment.first).step()?, Step::Event { accepted, .. } if accepted < time) {
            from = segment.first;
            break;
        }
    }
    let mut reader = Reader::new(log, from);
    loop {
        let position = reader.position();
        match reader.step()? {
            Step::Event { accepted, .. } | Step::Lost { before: accepted, .. } if accepted < time => {}
            _ => return Ok(position),
        }
    }
}
