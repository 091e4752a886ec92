//! A small JSON value that survives crashes and is saved without needing room on the disk.
//!
//! The file has four slots of a fixed size, each `CRC-32C u32 | length u32 | generation u64 | JSON`.
//! The sound slot with the highest generation holds the value. A save spares the newest slot, which
//! a killed process falls back to, and the last synced one, which a power cut falls back to.

use std::io;
use std::path::Path;
use std::sync::Arc;

use bytes::{Buf, BufMut};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::{File, Host};

const SLOTS: usize = 4;
const HEADER_BYTES: usize = 16;

pub struct Slots {
    file: Arc<dyn File>,
    slot_bytes: usize,
    generation: u64,
    newest: usize,
    synced: usize,
    syncing: usize,
}

impl Slots {
    /// The value is `None` if the file is missing, or has no sound slot.
    pub fn open<T: DeserializeOwned>(host: &dyn Host, path: &Path, slot_bytes: usize) -> io::Result<(Self, Option<T>)> {
        let mut bytes = vec![0; SLOTS * slot_bytes];
        let file = host.open_or_create(path)?;
        let size = bytes.len().min(file.size()? as usize);
        file.read(0, &mut bytes[..size])?;
        // Half a file is of no use, and a full disk needs its room.
        file.write(size as u64, &bytes[size..]).inspect_err(|_| drop(file.truncate(size as u64)))?;

        let sound = bytes.chunks(slot_bytes).enumerate().filter_map(|(index, slot)| Some((decode(slot)?, index)));
        let ((generation, json), newest) = sound.max().unwrap_or_default();
        let value = (!json.is_empty()).then(|| serde_json::from_slice(json)).transpose()?;
        file.sync()?;
        Ok((Self { file, slot_bytes, generation, newest, synced: newest, syncing: newest }, value))
    }

    /// Saves the value against a crash of the process, not yet of the machine.
    pub fn save(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut slot = vec![0; HEADER_BYTES];
        serde_json::to_writer(&mut slot, value)?;
        if slot.len() > self.slot_bytes {
            return Err(io::Error::other("the value is larger than its slot"));
        }
        let json_bytes = (slot.len() - HEADER_BYTES) as u32;
        let mut fields = &mut slot[4..];
        fields.put_u32_le(json_bytes);
        fields.put_u64_le(self.generation + 1);
        let checksum = crc32c::crc32c(&slot[4..]);
        slot[..4].copy_from_slice(&checksum.to_le_bytes());

        let spared = [self.newest, self.synced, self.syncing];
        let index = (0..SLOTS).find(|index| !spared.contains(index)).unwrap_or_default();
        // Even a write that fails may have landed, so its generation is used up.
        self.generation += 1;
        self.file.write((index * self.slot_bytes) as u64, &slot)?;
        self.newest = index;
        Ok(())
    }

    /// The file to sync, unless nothing was saved since the last time. Saves may go on meanwhile.
    pub fn begin_sync(&mut self) -> Option<Arc<dyn File>> {
        self.syncing = self.newest;
        (self.synced != self.newest).then(|| Arc::clone(&self.file))
    }

    pub fn end_sync(&mut self) {
        self.synced = self.syncing;
    }

    pub fn save_and_sync(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.save(value)?;
        self.begin_sync().map_or(Ok(()), |file| file.sync())?;
        self.end_sync();
        Ok(())
    }
}

fn decode(mut slot: &[u8]) -> Option<(u64, &[u8])> {
    let checksum = slot.try_get_u32_le().ok()?;
    let checked = slot;
    let (json_bytes, generation) = (slot.try_get_u32_le().ok()? as usize, slot.try_get_u64_le().ok()?);
    let json = slot.get(..json_bytes)?;
    (crc32c::crc32c(&checked[..HEADER_BYTES - 4 + json_bytes]) == checksum).then_some((generation, json))
}
