//! Which segments there are and how much of them is on disk for good: all that readers may see.

use std::collections::{BTreeSet, VecDeque};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::Options;
use super::recent::{Recent, Stretch};
use super::scan::{Found, Scan};
use crate::host::{File, SharedHost, existing};

const MAX_DAMAGED_FILES: usize = 16;
const MAX_DAMAGED_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub first: u64,
    /// One past the last sequence that belongs here. A failed append may have left frames beyond it.
    pub end: u64,
    pub bytes: u64,
}

pub struct Log {
    pub(super) host: SharedHost,
    pub(super) dir: PathBuf,
    damaged_dir: PathBuf,
    segments: Mutex<VecDeque<Segment>>,
    recent: Mutex<Recent>,
    /// The next sequence to be given out.
    head: watch::Sender<u64>,
    damaged: Mutex<BTreeSet<String>>,
}

impl Log {
    pub(super) fn recover(options: &Options, known_head: u64) -> io::Result<Self> {
        let host = Arc::clone(&options.host);
        let (dir, damaged_dir) = (options.dir.join("log"), options.dir.join("damaged"));
        host.create_dir(&dir)?;
        host.create_dir(&damaged_dir)?;
        let mut files: Vec<(u64, u64)> = (host.list(&dir)?.into_iter())
            .filter_map(|(name, bytes)| Some((name.strip_suffix(".segment")?.parse().ok()?, bytes)))
            .collect();
        files.sort_unstable();
        let damaged = Mutex::new(host.list(&damaged_dir)?.into_iter().map(|(name, _)| name).collect());
        let (segments, recent) = Default::default();
        let log = Self { host, dir, damaged_dir, segments, recent, head: watch::Sender::new(1), damaged };

        let mut segments: VecDeque<_> =
            files.windows(2).map(|pair| Segment { first: pair[0].0, end: pair[1].0, bytes: pair[0].1 }).collect();
        if let Some(&(first, bytes)) = files.last() {
            let newest = log.cut_torn_tail(first, bytes)?;
            log.raise_head(newest.end);
            segments.push_back(newest);
        }
        log.raise_head(known_head);
        *log.segments.lock() = segments;
        Ok(log)
    }

    fn cut_torn_tail(&self, first: u64, file_bytes: u64) -> io::Result<Segment> {
        let mut scan = Scan::open(self, first)?;
        let mut segment = Segment { first, end: first, bytes: 0 };
        loop {
            match scan.peek(self, file_bytes)? {
                Found::Frame(header) => {
                    scan.offset += header.frame_bytes() as u64;
                    (segment.end, segment.bytes) = (segment.end.max(header.end), scan.offset);
                }
                Found::Junk(range) => self.keep_aside(first, &*scan.file, range),
                Found::End => break,
            }
        }
        if segment.bytes < file_bytes {
            tracing::warn!(bytes = file_bytes - segment.bytes, "cutting an unfinished write off the spool");
            scan.file.truncate(segment.bytes)?;
        }
        // A killed writer may have left whole frames that it had not synced yet.
        scan.file.sync()?;
        self.host.sync_dir(&self.dir)?;
        Ok(segment)
    }

    pub(super) fn path(&self, first: u64) -> PathBuf {
        self.dir.join(format!("{first:020}.segment"))
    }

    pub fn head(&self) -> u64 {
        *self.head.borrow()
    }

    pub fn watch_head(&self) -> watch::Receiver<u64> {
        self.head.subscribe()
    }

    pub(super) fn raise_head(&self, head: u64) {
        self.head.send_if_modified(|current| std::mem::replace(current, head.max(*current)) < head);
    }

    pub(super) fn bytes(&self) -> u64 {
        self.segments.lock().iter().map(|segment| segment.bytes).sum()
    }

    pub(super) fn oldest(&self) -> Option<Segment> {
        self.segments.lock().front().copied()
    }

    /// The oldest sequence that can still be read.
    pub(super) fn tail(&self) -> u64 {
        self.oldest().map_or_else(|| self.head(), |segment| segment.first)
    }

    pub(super) fn segments(&self) -> Vec<Segment> {
        self.segments.lock().iter().copied().collect()
    }

    /// The segment that holds `sequence`, or else the next one.
    pub(super) fn locate(&self, sequence: u64) -> Option<Segment> {
        let segments = self.segments.lock();
        segments.get(segments.partition_point(|segment| segment.end <= sequence)).copied()
    }

    /// At least `wanted` bytes of a segment from `offset` on, if they are still in memory.
    pub(super) fn recent(&self, segment: u64, offset: u64, wanted: usize) -> Option<Arc<Stretch>> {
        self.recent.lock().find(segment, offset, wanted)
    }

    pub(super) fn forget_recent(&self) {
        *self.recent.lock() = Recent::default();
    }

    /// Shows readers a new or grown segment, and what it has grown by.
    pub(super) fn publish(&self, segment: Segment, growth: Recent) {
        self.recent.lock().append(growth);
        let mut segments = self.segments.lock();
        segments.pop_back_if(|newest| newest.first == segment.first);
        segments.push_back(segment);
        drop(segments);
        self.raise_head(segment.end);
    }

    pub(super) fn remove_oldest(&self) -> io::Result<()> {
        let Some(oldest) = self.oldest() else { return Ok(()) };
        let path = self.path(oldest.first);
        let file = existing(self.host.open(&path))?;
        existing(self.host.remove(&path))?;
        self.segments.lock().pop_front();
        // A stalled channel may hold the file open, and with it the room.
        file.map_or(Ok(()), |file| file.truncate(0))
    }

    pub(super) fn damaged(&self) -> u64 {
        self.damaged.lock().len() as u64
    }

    /// Copies damaged bytes to where someone can look at them, if there is room.
    pub(super) fn keep_aside(&self, segment: u64, file: &dyn File, range: Range<u64>) {
        let name = format!("{segment:020}-{}", range.start);
        let mut damaged = self.damaged.lock();
        if damaged.len() >= MAX_DAMAGED_FILES || !damaged.insert(name.clone()) {
            return;
        }
        let path = self.damaged_dir.join(name);
        let mut bytes = vec![0; (range.end - range.start).min(MAX_DAMAGED_FILE_BYTES) as usize];
        match file.read(range.start, &mut bytes).and_then(|()| self.host.create(&path)?.write(0, &bytes)) {
            Ok(()) => tracing::error!(copy = %path.display(), "found damage in the spool"),
            Err(error) => tracing::error!(cause = %error, "found damage in the spool, and cannot keep a copy"),
        }
    }
}
