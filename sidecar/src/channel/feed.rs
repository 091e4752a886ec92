//! Brings a channel its work: events from the log, replayed dead letters and gap notices.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use auditwire_crds::Priority;

use super::item::{Item, Origin};
use super::lanes::{Lanes, Load};
use crate::event::{Accepted, Risk};
use crate::spool::{Ledger, Reader, Risks, Spool, Step};

/// The most that a channel holds in memory, short of one event.
pub const MAX_EVENTS: usize = 3584;
const MAX_BYTES: usize = 3 << 20;
/// How many events are read before the channel turns to its sends again.
const STEPS_PER_TURN: usize = 4096;

pub struct Feed<'a> {
    spool: &'a Spool,
    ledger: &'a Ledger,
    readers: Vec<(Risks, Reader)>,
    /// Dead letters that the cursor has not heard of, after a crash between the two writes.
    already_dead: BTreeSet<u64>,
    replaying: BTreeSet<u64>,
    is_announcing: bool,
    losses_seen: u64,
}

impl<'a> Feed<'a> {
    pub fn new(spool: &'a Spool, ledger: &'a Ledger, priority: Priority) -> Self {
        let shares = match priority {
            Priority::InOrder => vec![Risks::All],
            Priority::HighRiskFirst => vec![Risks::Only(Risk::High), Risks::Only(Risk::Normal)],
        };
        let floor = |risks| ledger.view(|progress| progress.cursor.floor(risks));
        let oldest = floor(Risks::All);
        Self {
            spool,
            ledger,
            readers: shares.into_iter().map(|risks| (risks, Reader::new(&spool.log, floor(risks)))).collect(),
            already_dead: ledger.dead_letters().sequences().filter(|sequence| *sequence >= oldest).collect(),
            replaying: BTreeSet::new(),
            is_announcing: false,
            losses_seen: 0,
        }
    }

    /// Whether `fill` would find something in the log and have room for it.
    pub fn is_behind(&self, lanes: &Lanes) -> bool {
        let head = self.spool.log.head();
        self.readers
            .iter()
            .any(|(risks, reader)| reader.position() < head && has_room(lanes, *risks, self.readers.len()))
    }

    pub fn fill(&mut self, lanes: &mut Lanes) -> io::Result<()> {
        // First, or a backlog would keep them out of the lanes for good.
        self.take_replays(lanes)?;
        let shares = self.readers.len();
        let head = self.spool.log.head();
        for (risks, reader) in self.readers.iter_mut().filter(|(_, reader)| reader.position() < head) {
            let mut progress = self.ledger.edit();
            for _ in 0..STEPS_PER_TURN {
                if !has_room(lanes, *risks, shares) {
                    break;
                }
                match reader.step()? {
                    Step::Event { sequence, event, source, .. } if progress.read(*risks, sequence, &event) => {
                        if self.already_dead.contains(&sequence) {
                            progress.cursor.open.remove(&sequence);
                        } else {
                            lanes.push(Item::new(
                                Origin::Spool,
                                Accepted::new(Arc::clone(source), sequence, &event),
                                &event,
                            ));
                        }
                    }
                    Step::Event { .. } => {}
                    Step::Lost { sequences, after, before } => progress.lose(*risks, sequences, after, before),
                    Step::End => break,
                }
            }
        }
        self.heed_losses(lanes)
    }

    fn take_replays(&mut self, lanes: &mut Lanes) -> io::Result<()> {
        let has_room = |lanes: &Lanes| {
            [Risk::High, Risk::Normal].iter().all(|risk| has_room(lanes, Risks::Only(*risk), self.readers.len()))
        };
        while has_room(lanes) {
            let letters = self.ledger.dead_letters();
            let Some(sequence) = letters.replaying().find(|sequence| !self.replaying.contains(sequence)) else { break };
            let letter = letters.read(sequence)?;
            drop(letters);
            match letter {
                Some(letter) => {
                    self.replaying.insert(sequence);
                    lanes.push(Item::of(Origin::Replay, &letter.event));
                }
                None => self.ledger.set_replaying(&[sequence], false)?,
            }
        }
        Ok(())
    }

    fn heed_losses(&mut self, lanes: &mut Lanes) -> io::Result<()> {
        let has_news = self.ledger.view(|progress| {
            if std::mem::replace(&mut self.losses_seen, progress.losses) != progress.losses {
                lanes
                    .retain(|item| item.origin != Origin::Spool || progress.cursor.open.contains(&item.event.sequence));
            }
            progress.has_news()
        });
        // During an outage the gap goes on growing, and is announced whole afterwards. With nothing
        // else to send, the notice itself has to find out whether the outage is over.
        let is_due = has_news && !self.is_announcing && (lanes.health().cause.is_none() || lanes.events() == 0);
        if is_due && let Some(notice) = self.ledger.next_notice()? {
            self.is_announcing = true;
            lanes.push(Item::of(Origin::Notice, &notice.to_event(self.spool.source())));
        }
        Ok(())
    }

    /// Call when the ledger has recorded what became of an item.
    pub fn settled(&mut self, item: &Item) {
        match item.origin {
            Origin::Spool => {}
            Origin::Replay => drop(self.replaying.remove(&item.event.sequence)),
            Origin::Notice => self.is_announcing = false,
        }
    }
}

fn has_room(lanes: &Lanes, risks: Risks, shares: usize) -> bool {
    let Load { events, bytes } = lanes.load(if risks.include(Risk::High) { Risk::High } else { Risk::Normal });
    events < MAX_EVENTS / shares && bytes < MAX_BYTES / shares
}
