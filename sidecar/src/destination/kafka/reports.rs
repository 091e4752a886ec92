//! Brings each delivery report to the send that waits for it.
//!
//! A record carries only a ticket: a number, which needs no allocation.

use parking_lot::Mutex;
use rdkafka::error::RDKafkaErrorCode as Code;
use tokio::sync::oneshot;

/// By position in the batch.
pub type Errors = Vec<Option<Code>>;

#[derive(Default)]
pub struct Reports(Mutex<Desk>);

#[derive(Default)]
struct Desk {
    next_ticket: usize,
    /// At most one for each worker.
    batches: Vec<Batch>,
}

struct Batch {
    first_ticket: usize,
    errors: Errors,
    missing: usize,
    /// Dropped with the last report.
    completion: Option<oneshot::Sender<()>>,
}

impl Reports {
    /// For `count` of a batch's records. One that is never reported has failed with its producer.
    pub fn expect(&self, batch_length: usize, count: usize) -> Expected<'_> {
        let (completion, complete) = oneshot::channel();
        let errors = vec![Some(Code::Fatal); batch_length];
        let mut desk = self.0.lock();
        let first_ticket = desk.next_ticket;
        desk.next_ticket = first_ticket.wrapping_add(batch_length);
        desk.batches.push(Batch { first_ticket, errors, missing: count, completion: Some(completion) });
        Expected { reports: self, first_ticket, complete }
    }

    /// A report that comes after its send has given up is dropped.
    pub fn add(&self, ticket: usize, error: Option<Code>) {
        let completion = self.0.lock().batches.iter_mut().find_map(|batch| {
            *batch.errors.get_mut(ticket.wrapping_sub(batch.first_ticket))? = error;
            batch.missing = batch.missing.saturating_sub(1);
            Some(batch.completion.take_if(|_| batch.missing == 0))
        });
        // Only now, or the send would wake to a lock that is still held.
        drop(completion);
    }

    fn remove(&self, first_ticket: usize) -> Errors {
        let batches = &mut self.0.lock().batches;
        let place = batches.iter().position(|batch| batch.first_ticket == first_ticket);
        place.map(|place| batches.swap_remove(place).errors).unwrap_or_default()
    }
}

/// The reports of records that are queued together.
pub struct Expected<'a> {
    reports: &'a Reports,
    first_ticket: usize,
    complete: oneshot::Receiver<()>,
}

impl Expected<'_> {
    pub fn ticket(&self, position: usize) -> usize {
        self.first_ticket.wrapping_add(position)
    }

    pub async fn complete(&mut self) {
        let _ = (&mut self.complete).await;
    }

    pub fn errors(self) -> Errors {
        self.reports.remove(self.first_ticket)
    }
}

impl Drop for Expected<'_> {
    fn drop(&mut self) {
        self.reports.remove(self.first_ticket);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_report_reaches_its_own_batch_and_a_late_one_none() {
        let reports = Reports::default();
        let late = reports.expect(2, 2).ticket(1);
        let (mut first, mut second) = (reports.expect(3, 2), reports.expect(2, 2));

        reports.add(late, None);
        reports.add(first.ticket(2), Some(Code::InvalidRecord));
        reports.add(second.ticket(0), None);
        assert!(first.complete().now_or_never().is_none());
        reports.add(first.ticket(0), None);

        assert!(first.complete().now_or_never().is_some() && second.complete().now_or_never().is_none());
        assert_eq!(first.errors(), [None, Some(Code::Fatal), Some(Code::InvalidRecord)]);
        assert_eq!(second.errors(), [None, Some(Code::Fatal)]);
        assert!(reports.0.lock().batches.is_empty());
    }
}
