//! `maxEventsPerSecond`.

use std::time::Duration;

use tokio::time::Instant;

/// Events go in bursts of this share of a second, so that no second holds much more than its limit.
const BURSTS_PER_SECOND: u32 = 20;

pub struct Rate {
    per_second: u32,
    next_burst: Instant,
}

impl Rate {
    pub fn new(per_second: u32, now: Instant) -> Self {
        Self { per_second, next_burst: now }
    }

    pub fn ready_at(&self) -> Instant {
        self.next_burst
    }

    pub fn burst(&self) -> usize {
        (self.per_second / BURSTS_PER_SECOND).max(1) as usize
    }

    pub fn spend(&mut self, events: usize, now: Instant) {
        // Timers fire late. A little credit for that keeps the rate from falling short.
        let credit = now.checked_sub(Duration::from_millis(5)).unwrap_or(now);
        self.next_burst = self.next_burst.max(credit) + Duration::from_secs(events as u64) / self.per_second;
    }
}
