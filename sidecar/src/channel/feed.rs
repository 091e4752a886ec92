//! Brings a channel its work: events from the log, replayed dead letters and gap notices.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use auditwire_crds::Priority;
use tokio::time::Instant;

use super::chainer::Chainer;
use super::item::{Item, Origin};
use super::lanes::{Lanes, Load};
use super::replays::Replays;
use crate::event::{Accepted, Risk};
use crate::integrity::{Absence, Chain, Note};
use crate::spool::{Ledger, Reader, Risks, Spool, Step};

/// The most that a channel holds in memory, short of one event.
pub const MAX_EVENTS: usize = 3584;
const MAX_BYTES: usize = 1536 << 10;
/// How many events are read before the channel turns to its sends again.
const STEPS_PER_TURN: usize = 4096;
/// Having caught up, a channel lets events gather for this long. A send costs far more than an event in it.
const GATHERING: Duration = Duration::from_millis(8);
/// So many need wait no longer.
const GATHERED_EVENTS: u64 = 1024;

pub struct Feed<'a> {
    spool: &'a Spool,
    ledger: &'a Ledger,
    readers: Vec<(Risks, Reader)>,
    /// Dead letters that the cursor has not heard of, after a crash between the two writes.
    already_dead: BTreeSet<u64>,
    replays: Replays,
    is_announcing: bool,
    losses_seen: u64,
    gathers_until: Instant,
    chainer: Option<Chainer<'a>>,
    /// The most events to hold, and the most at which to read more.
    window: usize,
    refill_below: usize,
}

impl<'a> Feed<'a> {
    pub fn new(spool: &'a Spool, ledger: &'a Ledger, priority: Priority, chainer: Option<Chainer<'a>>) -> Self {
        let shares = match priority {
            Priority::InOrder => vec![Risks::All],
            Priority::HighRiskFirst => vec![Risks::Only(Risk::High), Risks::Only(Risk::Normal)],
        };
        let floor = |risks| ledger.view(|progress| progress.cursor.floor(risks));
        let oldest = floor(Risks::All);
        // Each reading costs a chained channel a sync, so it waits until there is room for many events.
        let (window, refill_below) =
            if chainer.is_some() { (Chain::WINDOW, Chain::WINDOW / 2) } else { (MAX_EVENTS, MAX_EVENTS) };
        Self {
            spool,
            ledger,
            readers: shares.into_iter().map(|risks| (risks, Reader::new(&spool.log, floor(risks)))).collect(),
            already_dead: ledger.dead_letters().sequences().filter(|sequence| *sequence >= oldest).collect(),
            replays: Replays::default(),
            is_announcing: false,
            losses_seen: 0,
            gathers_until: Instant::now(),
            chainer,
            window,
            refill_below,
        }
    }

    /// Whether `fill` would find something in the log and have room for it.
    pub fn is_behind(&self, lanes: &Lanes) -> bool {
        let head = self.spool.log.head();
        self.readers.iter().any(|(risks, reader)| {
            reader.position() < head && has_room(lanes, *risks, self.readers.len(), self.refill_below)
        })
    }

    /// Until when new events are left in the log, if they are.
    pub fn gathers_until(&self, now: Instant) -> Option<Instant> {
        let unread = |(_, reader): &(Risks, Reader)| self.spool.log.head().saturating_sub(reader.position());
        let are_few = (1..GATHERED_EVENTS).contains(&self.readers.iter().map(unread).max()?);
        (now < self.gathers_until && are_few).then_some(self.gathers_until)
    }

    pub fn checkpoint_at(&self) -> Option<Instant> {
        self.chainer.as_ref().map(|chainer| chainer.due_at)
    }

    /// False while the lanes hold events whose numbers are not on disk.
    pub fn allows_sending(&self) -> bool {
        self.chainer.as_ref().is_none_or(|chainer| chainer.is_synced)
    }

    pub fn fill(&mut self, lanes: &mut Lanes, now: Instant) -> io::Result<()> {
        let taken = self.take(lanes, now);
        self.chainer.as_mut().map_or(Ok(()), Chainer::sync).and(taken)
    }

    fn take(&mut self, lanes: &mut Lanes, now: Instant) -> io::Result<()> {
        // First, or a backlog would keep them out of the lanes for good.
        self.take_replays(lanes)?;
        if self.gathers_until(now).is_none() {
            let before = self.chainer.as_ref().map(|_| (self.spool.now(), self.spool.log.head()));
            self.read_the_log(lanes, now)?;
            self.chainer.iter_mut().zip(before).for_each(|(chainer, before)| chainer.note_reading(before));
        }
        self.heed_losses(lanes, now)
    }

    fn read_the_log(&mut self, lanes: &mut Lanes, now: Instant) -> io::Result<()> {
        let (shares, head) = (self.readers.len(), self.spool.log.head());
        if self.readers.iter().all(|(_, reader)| reader.position() >= head) {
            return Ok(());
        }
        for (risks, reader) in self.readers.iter_mut().filter(|(_, reader)| reader.position() < head) {
            if !has_room(lanes, *risks, shares, self.refill_below) {
                continue;
            }
            let mut progress = self.ledger.edit();
            for _ in 0..STEPS_PER_TURN {
                if !has_room(lanes, *risks, shares, self.window) {
                    break;
                }
                match reader.step()? {
                    Step::Event { sequence, event, record, source, accepted }
                        if progress.read(*risks, sequence, &event) =>
                    {
                        if self.already_dead.contains(&sequence) {
                            progress.give_up(sequence, Absence::DeadLetter);
                        } else {
                            let owned = Accepted::of_record(Arc::clone(source), sequence, record);
                            let mut item = Item { accepted: Some(accepted), ..Item::new(Origin::Spool, owned, &event) };
                            if let Some(chainer) = &mut self.chainer {
                                chainer.stamp(&mut progress, &mut item, None);
                            }
                            lanes.push(item);
                        }
                    }
                    Step::Event { .. } => {}
                    Step::Lost { sequences, after, before } => progress.lose(*risks, sequences, after, before),
                    Step::End => break,
                }
            }
        }
        let has_caught_up = self.readers.iter().all(|(_, reader)| reader.position() >= head);
        self.gathers_until = if has_caught_up { now + GATHERING } else { now };
        Ok(())
    }

    fn take_replays(&mut self, lanes: &mut Lanes) -> io::Result<()> {
        let has_room = |lanes: &Lanes| {
            [Risk::High, Risk::Normal]
                .iter()
                .all(|risk| has_room(lanes, Risks::Only(*risk), self.readers.len(), self.window))
        };
        while has_room(lanes)
            && let Some(letter) = self.replays.next(self.ledger)?
        {
            let mut item = Item::of(Origin::Replay, &letter.event);
            if self.chainer.as_mut().is_some_and(|chainer| !chainer.stamp_replay(&mut item, letter.stamp)) {
                self.replays.release(letter.event.sequence);
                break;
            }
            lanes.push(item);
        }
        Ok(())
    }

    fn heed_losses(&mut self, lanes: &mut Lanes, now: Instant) -> io::Result<()> {
        let has_news = self.ledger.view(|progress| {
            if std::mem::replace(&mut self.losses_seen, progress.losses) != progress.losses {
                lanes.retain(|item| item.origin != Origin::Spool || progress.cursor.open.contains(item.event.sequence));
            }
            progress.has_news()
        });
        // During an outage the gap goes on growing, and is announced whole afterwards. With nothing
        // else to send, the notice itself has to find out whether the outage is over.
        let may_have_any = (has_news || self.chainer.is_some()) && !self.is_announcing;
        if !may_have_any || (lanes.health().cause.is_some() && lanes.events() > 0) {
            return Ok(());
        }
        let mut item = self.chainer.as_mut().and_then(|chainer| chainer.next_checkpoint(lanes.events() == 0, now));
        if item.is_none()
            && has_news
            && let Some(notice) = self.ledger.next_notice()?
        {
            let item = item.insert(Item::of(Origin::Notice, &notice.to_event(self.spool.source())));
            if let Some(chainer) = &mut self.chainer {
                chainer.stamp(&mut self.ledger.edit(), item, Some(Note::Gap(notice.gap)));
            }
        }
        if let Some(item) = item {
            self.is_announcing = true;
            lanes.push(item);
        }
        Ok(())
    }

    /// Call when the ledger has recorded what became of an item.
    pub fn settled(&mut self, item: &Item) {
        match item.origin {
            Origin::Spool => {}
            Origin::Replay => self.replays.release(item.event.sequence),
            Origin::Notice => self.is_announcing = false,
        }
    }
}

fn has_room(lanes: &Lanes, risks: Risks, shares: usize, max_events: usize) -> bool {
    let Load { events, bytes } = lanes.load(if risks.include(Risk::High) { Risk::High } else { Risk::Normal });
    events < max_events / shares && bytes < MAX_BYTES / shares
}
