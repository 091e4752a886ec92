use std::io::Write;
use std::sync::Arc;

use async_trait::async_trait;

use super::{Connection, Destination, Failure, Limits, Message, Outcome};

pub struct Stdout;

#[async_trait]
impl Destination for Stdout {
    fn limits(&self) -> Limits {
        // People read this, and expect it in one order.
        Limits { workers: 1, ..Limits::default() }
    }

    async fn connect(&self) -> Result<Arc<dyn Connection>, Failure> {
        Ok(Arc::new(Self))
    }
}

#[async_trait]
impl Connection for Stdout {
    async fn send(&self, batch: &[Message]) -> Result<Vec<Outcome>, Failure> {
        // A write to a stalled pipe outlives its time-out. Its turn lasts as long, so retries do not pile up.
        static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let turn = TURN.lock().await;
        let lines = batch.iter().flat_map(|message| [message.payload, b"\n"]).collect::<Vec<_>>().concat();
        let write = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let mut stdout = std::io::stdout().lock();
            stdout.write_all(&lines).and_then(|()| stdout.flush())
        });
        match write.await.unwrap_or_else(|error| Err(error.into())) {
            Ok(()) => Ok(vec![Ok(()); batch.len()]),
            Err(error) => Err(Failure::unavailable(format!("cannot write to standard output: {error}"))),
        }
    }
}
