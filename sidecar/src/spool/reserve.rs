//! Room that is set aside so that a full disk can still take a dead letter or a new channel's cursor.
//! Without it, one rejected event would keep a full spool from ever draining.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Options;
use crate::host::{File, existing, is_disk_full};

const MAX_BYTES: u64 = 8 << 20;
/// For rounding to blocks, and for folders.
const SLACK_BYTES: u64 = 16 << 10;

pub struct Reserve {
    file: Arc<dyn File>,
    wanted_bytes: u64,
    held_bytes: Mutex<u64>,
}

impl Reserve {
    pub fn open(options: &Options) -> io::Result<Self> {
        let (host, path) = (&options.host, options.dir.join("reserve"));
        let file = existing(host.open(&path))?.map_or_else(|| host.create(&path), Ok)?;
        let held_bytes = file.size()?;
        let share = host.free_bytes(&options.dir)?.saturating_add(held_bytes) / 4;
        let wanted_bytes = MAX_BYTES.min(options.limit_bytes / 2).min(share).max(held_bytes);
        Ok(Self { file, wanted_bytes, held_bytes: Mutex::new(held_bytes) })
    }

    /// Takes back what was lent. The log grows only once this succeeds.
    pub fn restore(&self) -> io::Result<()> {
        static ZEROS: [u8; 16 << 10] = [0; _];
        let mut held_bytes = self.held_bytes.lock();
        while *held_bytes < self.wanted_bytes {
            let bytes = (self.wanted_bytes - *held_bytes).min(ZEROS.len() as u64);
            self.file.write(*held_bytes, &ZEROS[..bytes as usize])?;
            *held_bytes += bytes;
        }
        Ok(())
    }

    /// Runs `write`, and if the disk is full, again after giving up room for `bytes`.
    pub fn lend<T>(&self, bytes: u64, mut write: impl FnMut() -> io::Result<T>) -> io::Result<T> {
        match write() {
            Err(error) if is_disk_full(&error) => {
                // Holding the lock keeps the log from taking the room first.
                let mut held_bytes = self.held_bytes.lock();
                *held_bytes = held_bytes.saturating_sub(bytes + SLACK_BYTES);
                self.file.truncate(*held_bytes)?;
                write()
            }
            outcome => outcome,
        }
    }
}
