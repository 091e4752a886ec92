//! Decides what becomes of each line of one writer. It holds only positions, so a large or slow
//! transaction costs little memory.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use super::line::Line;

/// A commit that takes longer than this is given up on.
const MARK_DEADLINE: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub segment: u64,
    pub offset: u64,
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Act on the line, then erase it.
    Accept,
    AcceptInDoubt,
    /// Count it as a lost event, then erase it.
    Lose,
    Erase,
}

#[derive(Default)]
pub struct Transactions {
    /// Events that wait for their mark.
    undecided: BTreeMap<u64, (Instant, Vec<Span>)>,
    /// Lines in the order to act on them. A mark follows its events, so it is never erased before them.
    pub decided: VecDeque<(Span, Fate)>,
}

impl Transactions {
    pub fn read(&mut self, line: &Line, span: Span, now: Instant) {
        match *line {
            Line::Event { transaction, .. } => {
                self.undecided.entry(transaction).or_insert((now, Vec::new())).1.push(span)
            }
            Line::Commit { transaction } => self.mark(transaction, Fate::Accept, span),
            Line::Rollback { transaction } => self.mark(transaction, Fate::Erase, span),
            Line::Missed { .. } => self.decided.push_back((span, Fate::Accept)),
            Line::Damaged => self.decided.push_back((span, Fate::Lose)),
            Line::Hello(_) | Line::Erased => {}
        }
    }

    fn mark(&mut self, transaction: u64, fate: Fate, mark: Span) {
        let events = self.undecided.remove(&transaction).map(|(_, events)| events).unwrap_or_default();
        self.decided.extend(events.into_iter().map(|event| (event, fate)).chain([(mark, Fate::Erase)]));
    }

    /// Call once every line so far is read: a mark that has not come by then is late, or will never come.
    pub fn give_up(&mut self, writer_is_alive: bool, now: Instant) {
        let late = self.undecided.extract_if(.., |_, (seen, _)| !writer_is_alive || now - *seen >= MARK_DEADLINE);
        self.decided.extend(late.flat_map(|(_, (_, events))| events).map(|event| (event, Fate::AcceptInDoubt)));
    }

    pub fn needs(&self, segment: u64) -> bool {
        let undecided = self.undecided.values().flat_map(|(_, events)| events);
        undecided.chain(self.decided.iter().map(|(span, _)| span)).any(|span| span.segment == segment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_mark_puts_its_events_in_doubt_once() {
        let span = |offset| Span { segment: 0, offset, bytes: 1 };
        let (mut transactions, start) = (Transactions::default(), Instant::now());
        transactions.read(&Line::Event { transaction: 7, json: b"{}" }, span(0), start);

        transactions.give_up(true, start + MARK_DEADLINE / 2);
        assert!(transactions.decided.is_empty() && transactions.needs(0));

        transactions.give_up(true, start + MARK_DEADLINE);
        transactions.read(&Line::Commit { transaction: 7 }, span(1), start + MARK_DEADLINE);
        assert_eq!(transactions.decided, [(span(0), Fate::AcceptInDoubt), (span(1), Fate::Erase)]);
    }
}
