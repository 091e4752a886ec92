//! A dispatcher between a sender and two brokers, and the rounds of faults that it goes through.

use std::time::Duration;

use auditwire_tests::dispatcher::{Api, Dispatcher};
use auditwire_tests::ledger::{Faults, Tally};
use auditwire_tests::seed;
use fastrand::Rng;

use crate::EVENTS_PER_KILL;
use crate::brokers::{Brokers, CHANNELS, Fault};
use crate::load::Load;

/// The documented bound on a channel's duplicates for each crash.
pub const IN_FLIGHT_WINDOW: usize = 4096;

pub struct Trial {
    dispatcher: Dispatcher,
    brokers: Brokers,
    load: Load,
    rng: Rng,
    kills: usize,
    tallies: [Tally; CHANNELS.len()],
}

impl Trial {
    pub async fn start() -> Self {
        let mut rng = seed::rng();
        let brokers = Brokers::start().await;
        let dispatcher = Dispatcher::run(&brokers.resources()).await;
        let load = Load::new(Api::clone(&dispatcher), rng.fork());
        Self { dispatcher, brokers, load, rng, kills: 0, tallies: Default::default() }
    }

    pub fn rng(&mut self) -> &mut Rng {
        &mut self.rng
    }

    pub fn kills(&self) -> usize {
        self.kills
    }

    pub fn acknowledged(&self) -> usize {
        self.load.ledger.acknowledged()
    }

    /// Under load, inflicts `fault` on the brokers and kills the dispatcher `kills` times. Then
    /// heals the brokers and accounts for every event.
    pub async fn round(&mut self, fault: Fault, kills: usize) {
        eprintln!("brokers: {fault:?}; kills of the dispatcher: {kills}");
        self.load.send(self.rng.usize(500..2000)).await;
        self.load.during(EVENTS_PER_KILL, self.brokers.inflict(fault)).await;
        self.load.send(self.rng.usize(1..500)).await;
        for _ in 0..kills {
            self.load.send(EVENTS_PER_KILL).await;
            self.kill_mid_request().await;
            self.dispatcher.start().await;
        }
        self.load.during(EVENTS_PER_KILL, self.brokers.heal(fault)).await;

        let broker_crashes = usize::from(matches!(fault, Fault::Stopped | Fault::Killed));
        self.account_for_events((kills + broker_crashes) * IN_FLIGHT_WINDOW).await;
    }

    /// SIGTERM under load, and a new start.
    pub async fn stop_cleanly(&mut self) {
        self.load.send(self.rng.usize(1000..3000)).await;
        let moment = self.random_moment();
        let stop = async {
            moment.await;
            self.dispatcher.terminate().await
        };
        let status = self.load.during(EVENTS_PER_KILL, stop).await;
        assert!(status.success(), "a clean stop ended with {status}");
        self.dispatcher.start().await;
    }

    /// Waits for the backlog, then compares the brokers' contents with the ledger.
    pub async fn account_for_events(&mut self, allowed_new_duplicates: usize) {
        for name in CHANNELS {
            let status = self.dispatcher.wait_for(name, "to drain", |status| status.pending == 0).await;
            assert_eq!((status.dead_letters, status.shed), (0, 0), "{status:?}");
        }
        let new_arrivals = self.brokers.new_arrivals().await;
        let (kills, acknowledged) = (self.kills, self.acknowledged());
        for ((name, tally), new_ids) in CHANNELS.iter().zip(&mut self.tallies).zip(new_arrivals) {
            let old_duplicates = tally.duplicates();
            let faults = self.load.ledger.check_more(tally, new_ids);
            let new_duplicates = faults.duplicates - old_duplicates;
            eprintln!(
                "  {name}: {kills} kills, {acknowledged} acknowledged, {faults:?}, {new_duplicates} new duplicates"
            );
            assert_eq!(faults.except_duplicates(), Faults::default(), "in {name}");
            assert!(new_duplicates <= allowed_new_duplicates, "{name} may get {allowed_new_duplicates} duplicates");
        }
    }

    async fn kill_mid_request(&mut self) {
        let moment = self.random_moment();
        let kill = async {
            moment.await;
            self.dispatcher.kill();
        };
        self.load.during(EVENTS_PER_KILL, kill).await;
        self.kills += 1;
    }

    /// Varies where in its work a signal finds the dispatcher.
    fn random_moment(&mut self) -> tokio::time::Sleep {
        tokio::time::sleep(Duration::from_millis(self.rng.u64(0..50)))
    }
}
