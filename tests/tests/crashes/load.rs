//! One sender, which notes what the dispatcher acknowledged.

use std::pin::pin;

use auditwire_tests::dispatcher::Api;
use auditwire_tests::events::{self, Events};
use auditwire_tests::ledger::Ledger;
use fastrand::Rng;
use futures::future::{self, FusedFuture};

const USERS: usize = 1000;
const LARGEST_BATCH: usize = 200;

pub struct Load {
    pub ledger: Ledger,
    api: Api,
    events: Events,
    rng: Rng,
}

impl Load {
    pub fn new(api: Api, mut rng: Rng) -> Self {
        Self { ledger: Ledger::default(), api, events: Events::new(rng.fork(), USERS), rng }
    }

    /// Sends at least `count` events, which must all be acknowledged.
    pub async fn send(&mut self, count: usize) {
        let mut sent = 0;
        while sent < count {
            sent += self.send_batch().await.expect("a running dispatcher accepts events");
        }
    }

    /// Keeps sending, up to about `limit` events or the first refusal, while `action` runs.
    pub async fn during<T>(&mut self, limit: usize, action: impl Future<Output = T>) -> T {
        let mut action = pin!(future::maybe_done(action));
        let mut sent = 0;
        while sent < limit && !action.is_terminated() {
            // A request is never abandoned: its answer decides what the ledger may demand.
            let mut request = pin!(self.send_batch());
            let outcome = tokio::select! {
                outcome = &mut request => outcome,
                () = &mut action => request.await,
            };
            let Ok(count) = outcome else { break };
            sent += count;
        }
        action.as_mut().await;
        action.take_output().expect("the action is done")
    }

    /// A refused batch is not sent again, so every duplicate is the dispatcher's.
    async fn send_batch(&mut self) -> anyhow::Result<usize> {
        let batch = self.events.batch(self.rng.usize(1..=LARGEST_BATCH));
        let outcome = self.api.post(events::ndjson(&batch)).await;
        self.ledger.record(&batch, outcome.is_ok());
        outcome.map(|()| batch.len())
    }
}
