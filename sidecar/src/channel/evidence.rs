//! Whether a refusal is the event's fault or the destination's.
//!
//! A refused event becomes a dead letter only if another has got through since, or if there is no backlog
//! to speak of. Until then it is a suspect, and its lane looks for an event that does get through.

use std::time::Duration;

use tokio::time::Instant;

use super::item::{Item, Origin};

/// How many events may be staked on a guess, between two successes. More refusals than this in a row
/// are taken for a mistake in the set-up.
pub const STAKE: usize = 20;
/// How often the stake is renewed, in case good events wait behind the suspects of every key.
const RETRIAL_INTERVAL: Duration = Duration::from_secs(120);

/// Sends are known by their numbers, which grow as they begin.
#[derive(Default)]
pub struct Evidence {
    pub last_success: Option<u64>,
    /// Since that success: dead letters, events that became suspects, and when the stake is renewed.
    dead: usize,
    suspected: usize,
    retrial_at: Option<Instant>,
}

impl Evidence {
    pub fn succeed(&mut self, send: u64) {
        *self = Self { last_success: self.last_success.max(Some(send)), ..Self::default() };
    }

    /// Decides on a refused event. `last_success` is as it was when the event was sent.
    pub fn condemns(&mut self, item: &Item, last_success: Option<u64>, is_rejection: bool, waiting: usize) -> bool {
        // A replayed event only goes back to where it was, and a notice must not hold up a drain.
        let is_dead = item.origin != Origin::Spool
            || item.was_refused_before(last_success)
            || (is_rejection && self.dead + waiting <= STAKE);
        self.dead += usize::from(is_dead);
        self.suspected += usize::from(!is_dead && item.refusal.is_none());
        is_dead
    }

    /// An event that gets through dooms the suspects of its key, which can no longer arrive in order. If
    /// the destination was cured that very moment they were innocent, so few are put at that risk.
    pub fn allows_overtaking(&self) -> bool {
        self.suspected < STAKE
    }

    pub fn is_long_run(&self) -> bool {
        self.suspected > STAKE
    }

    /// One or two suspects are no news.
    pub fn is_worrying(&self) -> bool {
        self.suspected > 2
    }

    /// Call when a lane stalls. Returns whether the stake has just been renewed.
    pub fn calls_for_retrial(&mut self, now: Instant) -> bool {
        let is_due = *self.retrial_at.get_or_insert(now + RETRIAL_INTERVAL) <= now;
        if is_due {
            (self.suspected, self.retrial_at) = (0, None);
        }
        is_due
    }
}
