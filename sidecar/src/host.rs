//! The disk, the calendar, memory and threads. The first two are traits so that tests can make them fail.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

/// Milliseconds since 1970.
pub type Millis = i64;

pub fn rfc3339(time: Millis) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time).unwrap_or_default())
}

pub type SharedHost = Arc<dyn Host>;

pub trait Host: Send + Sync {
    fn now(&self) -> Millis;
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// The names and sizes of what a folder holds, in no order.
    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>>;
    /// Makes an empty file, replacing any that is there.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    fn remove_dir(&self, dir: &Path) -> io::Result<()>;
    fn sync_dir(&self, dir: &Path) -> io::Result<()>;
    fn free_bytes(&self, dir: &Path) -> io::Result<u64>;

    fn open_or_create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        existing(self.open(path))?.map_or_else(|| self.create(path), Ok)
    }
}

pub trait File: Send + Sync {
    fn size(&self) -> io::Result<u64>;
    /// Fills the whole buffer, or fails.
    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
    fn truncate(&self, size: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
}

pub fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// Takes a file that is not there as an answer rather than a failure.
pub fn existing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The real machine. Events are personal data, so nothing is made readable beyond the group.
pub struct Os;

impl Host for Os {
    fn now(&self) -> Millis {
        jiff::Timestamp::now().as_millisecond()
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o770).create(path)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<(String, u64)>> {
        let describe =
            |entry: std::fs::DirEntry| Ok((entry.file_name().to_string_lossy().into_owned(), entry.metadata()?.len()));
        std::fs::read_dir(dir)?.map(|entry| describe(entry?)).collect()
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(OpenOptions::new().read(true).write(true).create(true).truncate(true).mode(0o660).open(path)?))
    }

    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(Arc::new(OpenOptions::new().read(true).write(true).open(path)?))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        std::fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        std::fs::remove_file(path)
    }

    fn remove_dir(&self, dir: &Path) -> io::Result<()> {
        std::fs::remove_dir_all(dir)
    }

    fn sync_dir(&self, dir: &Path) -> io::Result<()> {
        std::fs::File::open(dir)?.sync_all()
    }

    fn free_bytes(&self, dir: &Path) -> io::Result<u64> {
        let volume = rustix::fs::statvfs(dir)?;
        Ok(volume.f_bavail.saturating_mul(volume.f_frsize))
    }
}

impl File for std::fs::File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.read_exact_at(buffer, offset)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_all_at(bytes, offset)
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}

/// Keeps glibc from giving each batch's memory back to the kernel, which must then clear it again for the next.
/// It trims a heap only past twice the largest mapped block that was ever freed: see mallopt(3).
pub fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(1 << 20)));
}

/// Runs a task on a thread of its own, so that it may block on the disk and delay nobody else.
///
/// The receiver yields the task's result. A panic ends the process: carrying on without the spool's
/// writer or a channel would look healthy and deliver nothing, whereas a restart loses no event.
pub fn spawn_thread<T: Send + 'static>(
    name: &str,
    task: impl AsyncFnOnce() -> T + Send + 'static,
) -> io::Result<tokio::sync::oneshot::Receiver<T>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (finish, finished) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().name(name.to_owned()).spawn(move || {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| runtime.block_on(task()))) {
            Ok(result) => drop(finish.send(result)),
            Err(_) => std::process::abort(),
        }
    })?;
    Ok(finished)
}
