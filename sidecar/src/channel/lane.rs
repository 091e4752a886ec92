//! One worker's queue. It has at most one batch under way, which is what keeps its keys in order.

use std::collections::{HashSet, VecDeque};

use tokio::time::Instant;

use super::breaker::Pause;
use super::item::Item;
use crate::destination::Limits;

pub struct Lane {
    pub queue: VecDeque<Item>,
    /// Refused events, set aside while those behind them show whether the destination takes anything.
    pub suspects: Vec<Item>,
    /// When the batch that is under way began.
    pub sending_since: Option<Instant>,
    /// Halved to find the event that spoils a batch, and doubled by each success.
    pub batch_limit: usize,
    /// The next send must be the only one under way, so that a rejection is surely its own.
    pub needs_solitude: bool,
    /// After a transient failure.
    pub retry: Option<Pause>,
    /// After trying all that it could and having it all refused.
    pub stall: Option<Pause>,
}

impl Default for Lane {
    fn default() -> Self {
        let (queue, suspects, retry, stall) = Default::default();
        Self { queue, suspects, sending_since: None, batch_limit: usize::MAX, needs_solitude: false, retry, stall }
    }
}

impl Lane {
    pub fn take_batch(&mut self, limits: Limits) -> Vec<Item> {
        let is_searching = self.needs_solitude || !self.suspects.is_empty();
        let most = if is_searching { 1 } else { limits.events.min(self.batch_limit) };
        let (mut bytes, mut keys) = (0, HashSet::new());
        let fits = |item: &&Item| {
            let is_first = bytes == 0;
            bytes += item.bytes();
            let is_new_key = !limits.may_skip || keys.insert(item.key_hash);
            is_first || (bytes <= limits.bytes && is_new_key)
        };
        let count = self.queue.iter().take(most).take_while(fits).count();
        self.queue.drain(..count).collect()
    }

    /// Returns failed events to the front, behind any suspects, which came before them.
    pub fn put_back(&mut self, failed: Vec<Item>) {
        for item in self.suspects.drain(..).chain(failed).rev() {
            self.queue.push_front(item);
        }
    }
}
