//! What was written to the log last. Channels that keep up share these bytes, where each would read and check a copy.

use std::collections::VecDeque;
use std::sync::Arc;

/// What a flood brings while channels gather events.
const MAX_BYTES: usize = 1 << 20;
const MAX_STRETCHES: usize = 1024;

/// Consecutive bytes of a segment.
#[derive(Default)]
pub struct Stretch {
    pub offset: u64,
    pub bytes: Vec<u8>,
    /// They are whole frames as the writer made them, and have not come from the disk.
    pub is_original: bool,
}

impl Stretch {
    /// All from `offset` on, if that is at least `wanted` bytes.
    pub fn starting_at(&self, offset: u64, wanted: usize) -> Option<&[u8]> {
        let start = offset.checked_sub(self.offset)?.try_into().ok()?;
        self.bytes.get(start..).filter(|rest: &&[u8]| rest.len() >= wanted)
    }
}

#[derive(Default)]
pub struct Recent {
    /// In the order of the log, each with the first sequence of its segment.
    stretches: VecDeque<(u64, Arc<Stretch>)>,
    bytes: usize,
}

impl Recent {
    pub fn push(&mut self, segment: u64, stretch: Arc<Stretch>) {
        self.bytes += stretch.bytes.capacity();
        self.stretches.push_back((segment, stretch));
        while (self.bytes > MAX_BYTES || self.stretches.len() > MAX_STRETCHES)
            && let Some((_, oldest)) = self.stretches.pop_front()
        {
            self.bytes -= oldest.bytes.capacity();
        }
    }

    pub fn append(&mut self, later: Self) {
        later.stretches.into_iter().for_each(|(segment, stretch)| self.push(segment, stretch));
    }

    pub fn find(&self, segment: u64, offset: u64, wanted: usize) -> Option<Arc<Stretch>> {
        let after = self.stretches.partition_point(|(first, stretch)| (*first, stretch.offset) <= (segment, offset));
        let (first, stretch) = self.stretches.get(after.checked_sub(1)?)?;
        (*first == segment && stretch.starting_at(offset, wanted).is_some()).then(|| Arc::clone(stretch))
    }
}
