//! Where cursors start, how long they are kept, and what the spool keeps for them.

use auditwire::host::Host;
use auditwire::spool::WhenFull;
use serde_json::json;

use crate::receiver::{BAD, Mood};
use crate::world::{Sent, seconds, simulate, spec_of};

const DAY: u64 = 24 * 60 * 60;

#[test]
fn events_wait_for_the_first_channel_however_long() {
    simulate(1, async |mut world| {
        world.start().await;
        world.send_many(10).await;
        seconds(3 * DAY).await;
        world.add("first", json!({}));
        world.add("twin", json!({}));
        world.restart().await;
        world.add("later", json!({}));
        world.restart().await;
        seconds(1).await;
        assert_eq!([0, 1, 2].map(|route| world.counts(route).delivered), [10, 10, 0]);
    });
}

#[test]
fn a_channel_that_arrives_late_starts_at_its_creation() {
    simulate(1, async |mut world| {
        world.options.limit_bytes = 256 << 10;
        world.add("old", json!({}));
        world.start().await;
        world.send_many(450).await;
        seconds(5).await;
        let created = world.disk.now();
        world.send_many(500).await;
        seconds(590).await;
        let receiver = world.add("new", json!({"delivery": {"workers": 1}}));
        world.routes[1].created = Some(created);
        world.restart().await;
        seconds(1).await;
        assert_eq!(receiver.state().arrivals, (450..950).collect::<Vec<_>>());
    });
}

#[test]
fn a_removed_channel_keeps_its_place_for_a_day() {
    for (absence, delivered) in [(DAY - 60, 10), (DAY + 60, 0)] {
        simulate(1, async |mut world| {
            world.add("stays", json!({}));
            let receiver = world.add("goes", json!({}));
            world.start().await;
            world.stop().await;
            let route = world.routes.pop().unwrap();
            world.start().await;
            world.send_many(10).await;
            seconds(absence).await;
            world.routes.push(route);
            world.restart().await;
            seconds(1).await;
            assert_eq!((receiver.state().arrivals.len(), world.counts(1).shed), (delivered, 0));
        });
    }
}

#[test]
fn a_suspended_channel_keeps_its_place_for_good_and_counts_only_its_own() {
    simulate(1, async |mut world| {
        let receiver = world.add("a", json!({"suspend": true, "filter": {"realms": ["sh*"]}}));
        world.start().await;
        world.send(vec![vec![Sent::of_key(0), Sent { realm: "staff", ..Sent::of_key(0) }, Sent::of_key(0)]]).await;
        seconds(3 * DAY).await;
        assert_eq!(world.counts(0).pending, 2);

        // An edited filter applies to all that still waits.
        world.routes[0].spec = spec_of(json!({"filter": {"realms": ["staff"]}}));
        world.reload(0);
        assert_eq!(world.counts(0).pending, 1);
        seconds(1).await;
        assert_eq!((receiver.state().arrivals.clone(), world.counts(0).pending), (vec![1], 0));
    });
}

#[test]
fn settled_events_are_deleted_after_ten_to_twenty_minutes() {
    simulate(1, async |mut world| {
        world.add("a", json!({}));
        world.start().await;
        world.send_many(100).await;
        seconds(595).await;
        assert!(world.spool().health().used_bytes > 0);
        seconds(620).await;
        assert_eq!(world.spool().health().used_bytes, 0);
        world.restart().await;
        assert_eq!(world.spool().health().accepted, 100);
    });
}

#[test]
fn a_full_spool_sheds_only_for_the_channel_that_is_behind_and_tells_it_once() {
    simulate(1, async |mut world| {
        world.options.limit_bytes = 64 << 10;
        let (behind, _) = (world.add("behind", json!({"filter": {"realms": ["shop"]}})), world.add("level", json!({})));
        behind.state().mood = Mood::Down;
        world.start().await;
        for _ in 0..100 {
            let pair = [Sent::of_key(0), Sent { realm: "staff", ..Sent::of_key(0) }];
            assert!(world.send(vec![pair.into_iter().cycle().take(20).collect()]).await);
            seconds(1).await;
        }
        let (shed, pending) = (world.counts(0).shed, world.counts(0).pending);
        assert!(shed > 0 && shed + pending == 1000);
        behind.state().mood = Mood::Up;
        seconds(60).await;

        let behind = behind.state();
        assert_eq!(behind.arrivals, (shed as usize * 2..2000).step_by(2).collect::<Vec<_>>());
        assert_eq!(behind.notices.len(), 1);
        assert_eq!(behind.notices[0]["details"]["count"], shed.to_string());
        assert_eq!((world.counts(1).delivered, world.counts(1).shed), (2000, 0));
    });
}

#[test]
fn a_full_disk_drains_past_a_rejected_event_and_then_takes_events_again() {
    simulate(1, async |mut world| {
        world.options.when_full = WhenFull::Refuse;
        world.disk.state().capacity = 1 << 20;
        let receiver = world.add("a", json!({}));
        receiver.state().mood = Mood::Down;
        world.start().await;
        world.send(vec![vec![Sent { client: BAD, ..Sent::of_key(0) }]]).await;
        while world.send(vec![vec![Sent::of_key(0); 100]]).await {}
        assert!(world.spool().health().error.is_some());
        let used = world.disk.state().used();
        world.disk.state().capacity = used;

        world.restart().await;
        receiver.state().mood = Mood::Up;
        seconds(60).await;
        let acknowledged = world.sent.iter().filter(|sent| sent.is_acknowledged).count() as u64;
        assert_eq!((world.counts(0).delivered, world.counts(0).dead_letters), (acknowledged - 1, 1));
        world.send_many(100).await;
        assert_eq!(world.spool().health().error, None);
    });
}

#[test]
fn the_reserve_lasts_for_many_dead_letters_on_a_disk_that_someone_else_keeps_full() {
    simulate(1, async |mut world| {
        world.options.limit_bytes = 64 << 10;
        world.add("a", json!({"delivery": {"maxEventsPerSecond": 1}}));
        world.start().await;
        world.send(vec![vec![Sent { client: BAD, ..Sent::of_key(0) }; 15]]).await;
        for _ in 0..60 {
            let used = world.disk.state().used();
            world.disk.state().capacity = used;
            seconds(1).await;
        }
        assert_eq!((world.counts(0).dead_letters, world.counts(0).pending), (15, 0));
    });
}

#[test]
fn only_an_inbox_that_is_gone_after_a_crash_is_a_gap() {
    for (is_killed, next_inbox, notices) in
        [(true, Some("first"), 0), (false, None, 0), (true, Some("second"), 1), (true, None, 1)]
    {
        simulate(1, async |mut world| {
            let receiver = world.add("a", json!({"filter": {"realms": ["none"]}}));
            world.options.inbox = Some("first".into());
            world.start().await;
            if is_killed {
                world.kill().await
            } else {
                world.stop().await
            }
            world.options.inbox = next_inbox.map(String::from);
            world.start().await;
            seconds(1).await;
            world.restart().await;
            seconds(1).await;
            let causes: Vec<_> =
                receiver.state().notices.iter().map(|notice| notice["details"]["cause"].clone()).collect();
            assert_eq!(causes, vec!["NeverClosed"; notices]);
        });
    }
}
