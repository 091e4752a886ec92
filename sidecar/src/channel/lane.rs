//! One worker's queue. It has at most one batch under way, which is what keeps its keys in order.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use super::breaker::Pause;
use super::item::Item;
use crate::destination::Limits;

/// How far a lane looks past refused events for one that gets through.
const MAX_SUSPECTS: usize = 64;
/// How often a stalled lane tries them all again, in case only some of the trouble has been cured.
const RETRIAL_INTERVAL: Duration = Duration::from_secs(300);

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
    /// Events have come within reach of the search since it last ended.
    has_untried: bool,
    next_retrial: Instant,
}

impl Lane {
    pub fn new(now: Instant) -> Self {
        Self {
            queue: VecDeque::new(),
            suspects: Vec::new(),
            sending_since: None,
            batch_limit: usize::MAX,
            needs_solitude: false,
            retry: None,
            stall: None,
            has_untried: false,
            next_retrial: now,
        }
    }

    pub fn push(&mut self, item: Item) {
        if self.suspects.len() + self.queue.len() < MAX_SUSPECTS {
            self.has_untried = true;
            // This may be the event that gets through.
            self.stall.iter_mut().for_each(|stall| stall.until = Instant::now());
        }
        self.queue.push_back(item);
    }

    pub fn may_yet_succeed(&self) -> bool {
        self.has_untried && (self.sending_since.is_some() || !self.queue.is_empty())
    }

    /// Moves the search on after a refusal. Returns false, with the suspects put back, if nothing is left to try.
    ///
    /// An event that gets through dooms the suspects of its key, so a cure in mid-search would make dead
    /// letters of innocent events. Events therefore overtake their key only on their first try.
    pub fn search_on(&mut self, now: Instant) -> bool {
        while self.suspects.len() < MAX_SUSPECTS && !self.queue.is_empty() {
            let is_held = |item: &mut Item| {
                item.refusal.is_some() && self.suspects.iter().any(|suspect| suspect.key_hash == item.key_hash)
            };
            match self.queue.pop_front_if(is_held) {
                Some(held) => self.suspects.push(held),
                None => return true,
            }
        }
        self.put_back(Vec::new());
        (self.batch_limit, self.has_untried) = (1, false);
        if self.stall.is_none() {
            self.next_retrial = now + RETRIAL_INTERVAL;
        } else if now >= self.next_retrial {
            self.next_retrial = now + RETRIAL_INTERVAL;
            self.queue.iter_mut().for_each(|item| item.refusal = None);
        }
        false
    }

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
