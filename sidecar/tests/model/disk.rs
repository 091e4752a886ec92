//! A disk in memory that keeps only the promises a real one makes, and fails on demand.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use auditwire::host::{File, Host, Millis};
use fastrand::Rng;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

const SECTOR: usize = 512;

enum Change {
    Write(usize, Vec<u8>),
    Truncate(usize),
}

impl Change {
    fn apply(&self, bytes: &mut Vec<u8>) {
        match self {
            Self::Write(offset, data) => {
                resize(bytes, bytes.len().max(offset + data.len()));
                bytes[*offset..offset + data.len()].copy_from_slice(data);
            }
            Self::Truncate(size) => resize(bytes, *size),
        }
    }
}

/// `Vec::resize` goes byte by byte in a debug build, which would take most of a run.
fn resize(bytes: &mut Vec<u8>, size: usize) {
    bytes.truncate(size);
    bytes.append(&mut vec![0; size - bytes.len()]);
}

#[derive(Default)]
struct Inode {
    cached: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Change>,
}

pub struct State {
    rng: Rng,
    inodes: Vec<Inode>,
    names: BTreeMap<PathBuf, usize>,
    durable_names: BTreeMap<PathBuf, usize>,
    dirs: BTreeSet<PathBuf>,
    pub capacity: usize,
    /// The chance that an operation fails with EIO.
    pub error_rate: f64,
    /// The process dies in the middle of the operation that brings this to zero.
    pub operations_left: Option<u32>,
    /// Makes `sync` a lie, to show that the model would notice.
    pub ignores_sync: bool,
    pub bytes_read: usize,
}

#[derive(Clone)]
pub struct Disk {
    state: Arc<Mutex<State>>,
    start: Instant,
}

impl Disk {
    pub fn new(rng: Rng) -> Self {
        let (inodes, names, durable_names, dirs) = Default::default();
        let state = State {
            rng,
            inodes,
            names,
            durable_names,
            dirs,
            capacity: 1 << 30,
            error_rate: 0.0,
            operations_left: None,
            ignores_sync: false,
            bytes_read: 0,
        };
        Self { state: Arc::new(Mutex::new(state)), start: Instant::now() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn process_is_dead(&self) -> bool {
        self.state().operations_left == Some(0)
    }

    fn operate(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        if state.fails() { Err(io::Error::from_raw_os_error(5)) } else { Ok(state) }
    }

    fn handle(&self, inode: usize) -> Arc<dyn File> {
        Arc::new(Handle { disk: self.clone(), inode })
    }
}

impl State {
    fn fails(&mut self) -> bool {
        self.operations_left = self.operations_left.map(|left| left.saturating_sub(1));
        self.operations_left == Some(0) || self.rng.f64() < self.error_rate
    }

    pub fn used(&self) -> usize {
        self.names.values().map(|inode| self.inodes[*inode].cached.len()).sum()
    }

    fn change(&mut self, inode: usize, change: Change) {
        change.apply(&mut self.inodes[inode].cached);
        self.inodes[inode].unsynced.push(change);
    }

    /// Any part of what was not synced survives: a name, a truncation, or single sectors of a write.
    pub fn cut_power(&mut self) {
        let survival = [0.0, 0.5, 0.9][self.rng.usize(..3)];
        for inode in &mut self.inodes {
            for change in inode.unsynced.drain(..) {
                let pieces = match change {
                    Change::Write(offset, data) => (offset..)
                        .step_by(SECTOR)
                        .zip(data.chunks(SECTOR))
                        .map(|(at, sector)| Change::Write(at, sector.to_vec()))
                        .collect(),
                    truncation => vec![truncation],
                };
                pieces.iter().filter(|_| self.rng.f64() < survival).for_each(|piece| piece.apply(&mut inode.durable));
            }
            inode.cached = inode.durable.clone();
        }
        // Within a folder, names change in order, as they do under a journal; so a rename is whole.
        for dir in self.dirs.clone() {
            if self.rng.f64() < survival {
                self.sync_names(&dir);
            }
        }
        self.names = self.durable_names.clone();
    }

    fn sync_names(&mut self, dir: &Path) {
        self.durable_names.retain(|path, _| path.parent() != Some(dir));
        let here = self.names.iter().filter(|(path, _)| path.parent() == Some(dir));
        self.durable_names.extend(here.map(|(path, inode)| (path.clone(), *inode)));
    }
}

impl Host for Disk {
    fn now(&self) -> Millis {
        1_800_000_000_000 + self.start.elapsed().as_millis() as Millis
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.operate()?.dirs.extend(path.ancestors().map(Path::to_owned));
        Ok(())
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>> {
        let state = self.operate()?;
        let files = state.names.iter().map(|(path, inode)| (path, state.inodes[*inode].cached.len() as u64));
        let all = files.chain(state.dirs.iter().map(|path| (path, 0))).filter(|(path, _)| path.parent() == Some(dir));
        Ok(all.map(|(path, size)| (path.file_name().unwrap().to_str().unwrap().to_owned(), size)).collect())
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        let mut state = self.operate()?;
        let fresh = state.inodes.len();
        state.inodes.push(Inode::default());
        let inode = *state.names.entry(path.to_owned()).or_insert(fresh);
        state.change(inode, Change::Truncate(0));
        Ok(self.handle(inode))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(self.handle(*self.operate()?.names.get(path).ok_or(ErrorKind::NotFound)?))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.operate()?;
        let inode = state.names.remove(from).ok_or(ErrorKind::NotFound)?;
        state.names.insert(to.to_owned(), inode);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.operate()?.names.remove(path).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        let mut state = self.operate()?;
        state.names.retain(|path, _| !path.starts_with(dir));
        state.durable_names.retain(|path, _| !path.starts_with(dir));
        state.dirs.retain(|path| !path.starts_with(dir));
        Ok(())
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        self.operate()?.sync_names(dir);
        Ok(())
    }

    fn free_bytes(&self, _: &Path) -> io::Result<u64> {
        self.operate().map(|state| state.capacity.saturating_sub(state.used()) as u64)
    }
}

struct Handle {
    disk: Disk,
    inode: usize,
}

impl File for Handle {
    fn size(&self) -> io::Result<u64> {
        Ok(self.disk.operate()?.inodes[self.inode].cached.len() as u64)
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (mut state, offset) = (self.disk.operate()?, offset as usize);
        state.bytes_read += buffer.len();
        buffer.copy_from_slice(
            state.inodes[self.inode].cached.get(offset..offset + buffer.len()).ok_or(ErrorKind::UnexpectedEof)?,
        );
        Ok(())
    }

    /// A write that fails has still written some of its bytes.
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (was_dead, mut state, offset) = (self.disk.process_is_dead(), self.disk.state(), offset as usize);
        let room = (state.inodes[self.inode].cached.len() + state.capacity.saturating_sub(state.used()))
            .saturating_sub(offset);
        let (written, outcome) = match state.fails() {
            true if was_dead => (0, Err(io::Error::from_raw_os_error(5))),
            true => (state.rng.usize(..=bytes.len()).min(room), Err(io::Error::from_raw_os_error(5))),
            false if room < bytes.len() => (room, Err(ErrorKind::StorageFull.into())),
            false => (bytes.len(), Ok(())),
        };
        if written > 0 {
            state.change(self.inode, Change::Write(offset, bytes[..written].to_vec()));
        }
        outcome
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.disk.operate()?.change(self.inode, Change::Truncate(size as usize));
        Ok(())
    }

    /// As on Linux, a failed sync marks the pages clean: they stay readable, and never reach the disk.
    fn sync(&self) -> io::Result<()> {
        let mut state = self.disk.state();
        let (fails, is_dead, is_ignored) = (state.fails(), state.operations_left == Some(0), state.ignores_sync);
        let inode = &mut state.inodes[self.inode];
        if fails {
            inode.unsynced.retain(|change| is_dead || matches!(change, Change::Truncate(_)));
            return Err(io::Error::from_raw_os_error(5));
        }
        if !is_ignored {
            inode.unsynced.drain(..).for_each(|change| change.apply(&mut inode.durable));
            resize(&mut inode.durable, inode.cached.len());
        }
        Ok(())
    }
}
