//! What the spool remembers of its last run.

use std::io;

use serde::{Deserialize, Serialize};

use super::Options;
use super::slots::Slots;
use crate::host::Millis;

const FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Saved {
    format: u32,
    /// Everything below was acknowledged, which tells a damaged tail from a torn one.
    head: u64,
    saved_at: Millis,
    /// The inbox that may hold events which are not in the log.
    open_inbox: Option<String>,
}

pub struct State {
    slots: Slots,
    saved: Saved,
}

impl State {
    pub fn open(options: &Options) -> io::Result<Self> {
        let (slots, saved) = Slots::open::<Saved>(&*options.host, &options.dir.join("state"), 4096)?;
        match saved.unwrap_or_default() {
            Saved { format, .. } if format > FORMAT => {
                Err(io::Error::other(format!("it has format {format}, and this release reads up to {FORMAT}: upgrade")))
            }
            saved => Ok(Self { slots, saved }),
        }
    }

    pub fn head(&self) -> u64 {
        self.saved.head
    }

    /// When the last run was last seen, if it ended abruptly and its inbox is no longer at hand.
    pub fn lost_its_inbox(&self, inbox: Option<&str>) -> Option<Millis> {
        self.saved.open_inbox.as_deref().filter(|open| Some(*open) != inbox).map(|_| self.saved.saved_at)
    }

    pub fn begin(&mut self, inbox: Option<String>, head: u64, now: Millis) -> io::Result<()> {
        self.saved.open_inbox = inbox;
        self.save(head, now)
    }

    pub fn close_inbox(&mut self) {
        self.saved.open_inbox = None;
    }

    pub fn save(&mut self, head: u64, now: Millis) -> io::Result<()> {
        (self.saved.format, self.saved.head, self.saved.saved_at) = (FORMAT, head, now);
        self.slots.save_and_sync(&self.saved)
    }
}
