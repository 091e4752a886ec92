//! Room that is set aside so that a full disk can still take a dead letter or a new channel's cursor.
//! Without it, one rejected event would keep a full spool from ever draining.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Options;
use crate::host::{File, is_disk_full};

const MAX_BYTES: u64 = 8 << 20;
/// For rounding to blocks, and for folders.
const SLACK_BYTES: u64 = 16 << 10;

pub struct Reserve {
    max_bytes: u64,
    room: Mutex<Room>,
}

struct Room {
    file: Arc<dyn File>,
    held_bytes: u64,
    wanted_bytes: u64,
}

impl Reserve {
    pub fn open(options: &Options) -> io::Result<Self> {
        let file = options.host.open_or_create(&options.dir.join("reserve"))?;
        let held_bytes = file.size()?;
        let room = Mutex::new(Room { file, held_bytes, wanted_bytes: held_bytes });
        Ok(Self { max_bytes: MAX_BYTES.min(options.limit_bytes / 2), room })
    }

    /// Asks for a share of the room that the log has on its disk. It never asks for less than before.
    pub fn claim_share_of(&self, log_room: u64) {
        let mut room = self.room.lock();
        let share = log_room.saturating_add(room.held_bytes) / 4;
        room.wanted_bytes = share.min(self.max_bytes).max(room.wanted_bytes);
    }

    /// Takes what it has asked for, or lent. The log grows only once this succeeds.
    pub fn restore(&self) -> io::Result<()> {
        self.room.lock().refill()
    }

    /// Runs `write`, and if the disk is full, again after giving up room for `bytes`.
    pub fn lend<T>(&self, bytes: u64, mut write: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        let error = match write() {
            Err(error) if is_disk_full(&error) => error,
            outcome => return outcome,
        };
        // Holding the lock keeps the log from taking the room first.
        let mut room = self.room.lock();
        if bytes > room.held_bytes / 2 {
            // One large need must not leave nothing for the small ones.
            return Err(error);
        }
        // Slack is lost if taking it back fails, so it is never more than a small share.
        let kept_bytes = room.held_bytes - bytes - SLACK_BYTES.min(room.held_bytes / 8);
        room.file.truncate(kept_bytes)?;
        room.held_bytes = kept_bytes;
        let outcome = write();
        // Whoever filled the disk would take the slack. This ends at a full disk, as it should.
        let _ = room.refill();
        outcome
    }
}

impl Room {
    fn refill(&mut self) -> io::Result<()> {
        static ZEROS: [u8; 16 << 10] = [0; _];
        if self.held_bytes >= self.wanted_bytes {
            return Ok(());
        }
        let zeros_at = |at| &ZEROS[..ZEROS.len().min((self.wanted_bytes - at) as usize)];
        let mut offsets = (self.held_bytes..self.wanted_bytes).step_by(ZEROS.len());
        let written = offsets.try_for_each(|at| self.file.write(at, zeros_at(at)));
        // Room that is not synced is gone after a power cut.
        self.file.sync()?;
        self.held_bytes = self.file.size()?;
        written
    }
}
