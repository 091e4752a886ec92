//! Compares what was sent with what a destination holds.

use std::collections::HashMap;

use serde_json::Value;

use crate::events::Event;

/// The events that one sender offered, in order.
#[derive(Default)]
pub struct Ledger {
    entries: Vec<Entry>,
    positions: HashMap<String, usize>,
    keys: HashMap<String, usize>,
}

struct Entry {
    key: usize,
    acknowledged: bool,
}

/// All zero when delivery was perfect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults {
    /// Acknowledged, and never arrived.
    pub lost: usize,
    /// First arrived after a later event with the same key.
    pub out_of_order: usize,
    /// Arrivals after an event's first.
    pub duplicates: usize,
    /// Arrived, and was never sent.
    pub unknown: usize,
}

impl Ledger {
    pub fn of(acknowledged: &[Event]) -> Self {
        let mut ledger = Self::default();
        ledger.record(acknowledged, true);
        ledger
    }

    /// Events that were not acknowledged may arrive or not, but keep their order if they do.
    pub fn record(&mut self, events: &[Event], acknowledged: bool) {
        for event in events {
            let next_key = self.keys.len();
            let key = *self.keys.entry(event.key.clone()).or_insert(next_key);
            self.positions.insert(event.id.clone(), self.entries.len());
            self.entries.push(Entry { key, acknowledged });
        }
    }

    pub fn acknowledged(&self) -> usize {
        self.entries.iter().filter(|entry| entry.acknowledged).count()
    }

    /// Judges the ids that arrived, given in order of arrival for each key.
    pub fn check(&self, arrivals: impl IntoIterator<Item = impl AsRef<str>>) -> Faults {
        self.check_more(&mut Tally::default(), arrivals)
    }

    /// Adds arrivals to those in `tally`, and judges them all.
    pub fn check_more(&self, tally: &mut Tally, arrivals: impl IntoIterator<Item = impl AsRef<str>>) -> Faults {
        let Tally { arrived, latest_of_key, faults } = tally;
        arrived.resize(self.entries.len(), false);
        latest_of_key.resize(self.keys.len(), 0);
        for id in arrivals {
            match self.positions.get(id.as_ref()) {
                None => faults.unknown += 1,
                Some(&position) if arrived[position] => faults.duplicates += 1,
                Some(&position) => {
                    arrived[position] = true;
                    let latest = &mut latest_of_key[self.entries[position].key];
                    faults.out_of_order += usize::from(position < *latest);
                    *latest = position.max(*latest);
                }
            }
        }
        faults.lost =
            self.entries.iter().zip(arrived).filter(|(entry, arrived)| entry.acknowledged && !**arrived).count();
        *faults
    }
}

/// What one destination has received so far.
#[derive(Default)]
pub struct Tally {
    arrived: Vec<bool>,
    latest_of_key: Vec<usize>,
    faults: Faults,
}

impl Tally {
    pub fn duplicates(&self) -> usize {
        self.faults.duplicates
    }
}

impl Faults {
    /// What at-least-once delivery forbids even after a fault.
    pub fn except_duplicates(self) -> Self {
        Self { duplicates: 0, ..self }
    }
}

/// A delivered event's id.
pub fn id(event: &Value) -> String {
    event["id"].as_str().unwrap_or_else(|| panic!("no id in {event}")).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger() -> Ledger {
        let event = |id: &str| Event { id: id.into(), key: id[..1].into(), json: Value::Null };
        let mut ledger = Ledger::of(&["a1", "b1", "a2"].map(event));
        ledger.record(&[event("a3")], false);
        ledger
    }

    #[test]
    fn keys_may_interleave_and_unacknowledged_events_may_be_missing() {
        assert_eq!(ledger().check(["b1", "a1", "a2"]), Faults::default());
        assert_eq!(ledger().check(["a1", "a2", "a3", "b1"]), Faults::default());
    }

    #[test]
    fn each_kind_of_fault_is_counted_apart() {
        let none = Faults::default();
        assert_eq!(ledger().check(["a1", "a2"]), Faults { lost: 1, ..none });
        assert_eq!(ledger().check(["a2", "b1", "a1"]), Faults { out_of_order: 1, ..none });
        assert_eq!(ledger().check(["a1", "a3", "a2", "b1"]), Faults { out_of_order: 1, ..none });
        assert_eq!(ledger().check(["a1", "a2", "a1", "b1"]), Faults { duplicates: 1, ..none });
        assert_eq!(ledger().check(["a1", "a2", "b1", "c1"]), Faults { unknown: 1, ..none });
    }
}
