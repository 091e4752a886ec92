//! Waiting on conditions. Tests never sleep for a guessed time.

use std::fmt::Display;
use std::time::{Duration, Instant};

/// Long enough for an overloaded machine: only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(180);

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Waits until `holds` is true. `what` completes "timed out waiting for …".
pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    for_some(what, async || holds().await.then_some(())).await;
}

/// Waits until `look` finds something.
pub async fn for_some<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    for_ok(what, async || look().await.ok_or("not yet")).await
}

/// Waits until `attempt` succeeds. A time-out shows its last error.
pub async fn for_ok<T, E: Display>(what: &str, attempt: impl AsyncFnMut() -> Result<T, E>) -> T {
    within(PATIENCE, what, attempt).await
}

/// [`for_ok`] with a limit of the caller's choice.
pub async fn within<T, E: Display>(limit: Duration, what: &str, mut attempt: impl AsyncFnMut() -> Result<T, E>) -> T {
    let start = Instant::now();
    let mut pause = FIRST_PAUSE;
    loop {
        match tokio::time::timeout(limit, attempt()).await {
            Ok(Ok(found)) => return found,
            Ok(Err(_)) if start.elapsed() < limit => {}
            Ok(Err(error)) => panic!("timed out after {limit:?} waiting for {what}: {error:#}"),
            Err(_) => panic!("timed out after {limit:?} waiting for {what}: no answer"),
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
