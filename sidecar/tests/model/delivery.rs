//! One rule of a channel at a time.

use std::time::Duration;

use auditwire::event::Risk;
use auditwire_crds::ChannelState::{Blocked, Down, Healthy, Retrying};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::receiver::{BAD, CRASHES, Mood, Receiver};
use crate::world::{Sent, World, seconds, simulate};

async fn one_channel(world: &mut World, spec: serde_json::Value) -> Receiver {
    let receiver = world.add("a", spec);
    world.start().await;
    seconds(1).await;
    receiver
}

fn sorted_arrivals(receiver: &Receiver) -> Vec<usize> {
    let mut arrivals = receiver.state().arrivals.clone();
    arrivals.sort_unstable();
    arrivals
}

#[test]
fn three_retries_then_the_breaker_opens_probes_and_resumes() {
    simulate(1, async |mut world| {
        let receiver = one_channel(&mut world, json!({})).await;
        receiver.state().mood = Mood::Down;
        world.send_many(1).await;
        seconds(4).await;
        assert_eq!(world.health(0).state, Retrying);
        seconds(4).await;
        assert_eq!(world.health(0).state, Down);
        let began: Vec<Instant> = receiver.state().sends.iter().map(|(at, _)| *at).collect();
        assert_eq!(began.len(), 4);
        for (pair, wait) in began.windows(2).zip([1.0, 2.0, 3.0]) {
            assert!(((pair[1] - pair[0]).as_secs_f64() / wait - 1.0).abs() < 0.23);
        }

        world.send_many(500).await;
        seconds(3600).await;
        assert!(receiver.state().sends.len() < 160, "an open breaker sends one probe at a time");
        receiver.state().mood = Mood::Up;
        seconds(37).await;
        assert_eq!((world.health(0).state, world.counts(0).delivered, world.counts(0).dead_letters), (Healthy, 501, 0));
    });
}

#[test]
fn a_wrong_password_blocks_at_once_even_with_nothing_to_send() {
    simulate(1, async |mut world| {
        let receiver = one_channel(&mut world, json!({})).await;
        receiver.state().mood = Mood::WrongPassword;
        seconds(10).await;
        assert_eq!((world.health(0).state, world.health(0).reason()), (Blocked, "Unauthorized"));
        receiver.state().mood = Mood::Up;
        seconds(10).await;
        assert_eq!(world.health(0).state, Healthy);
    });
}

#[test]
fn a_destination_that_never_answers_times_out() {
    simulate(1, async |mut world| {
        let receiver = one_channel(&mut world, json!({"delivery": {"timeout": "2s"}})).await;
        receiver.state().mood = Mood::Silent;
        world.send_many(1).await;
        sleep(Duration::from_millis(2100)).await;
        assert_eq!(
            (world.health(0).state, world.health(0).reason(), world.counts(0).pending),
            (Retrying, "Timeout", 1)
        );
    });
}

#[test]
fn a_silent_destination_is_reported_before_the_time_out() {
    simulate(1, async |mut world| {
        one_channel(&mut world, json!({})).await.state().mood = Mood::Silent;
        world.send_many(1).await;
        seconds(8).await;
        assert_eq!(world.health(0).state, Retrying);
    });
}

#[test]
fn a_mistake_that_rejects_everything_dead_letters_none_of_a_backlog() {
    for seed in 0..20 {
        simulate(seed, async |mut world| {
            // With short waits, the cure mostly comes while refused events are being tried again.
            let receiver = one_channel(&mut world, json!({"delivery": {"retry": {"maxInterval": "20ms"}}})).await;
            receiver.state().mood = Mood::Picky;
            world.send_many(400).await;
            while world.health(0).state != Blocked {
                sleep(Duration::from_millis(10)).await;
            }
            sleep(Duration::from_millis(world.rng.u64(..2000))).await;
            assert_eq!((world.health(0).state, world.counts(0).pending), (Blocked, 400), "seed {seed}");
            receiver.state().mood = Mood::Up;
            seconds(60).await;
            assert_eq!((world.health(0).state, world.counts(0).delivered), (Healthy, 400), "seed {seed}");
        });
    }
}

#[test]
fn a_bad_event_that_hid_behind_a_mistake_is_found_after_the_cure() {
    simulate(1, async |mut world| {
        let receiver = one_channel(&mut world, json!({})).await;
        receiver.state().mood = Mood::Picky;
        let bad = vec![Sent { client: BAD, ..Sent::of_key(0) }];
        world.send(vec![bad, vec![Sent::of_key(0); 100]]).await;
        seconds(60).await;
        receiver.state().mood = Mood::Up;
        seconds(360).await;
        assert_eq!((world.health(0).state, world.counts(0).delivered, world.counts(0).dead_letters), (Healthy, 100, 1));
    });
}

#[test]
fn a_trickle_of_rejections_blocks_after_twenty() {
    simulate(1, async |mut world| {
        let receiver = one_channel(&mut world, json!({})).await;
        receiver.state().mood = Mood::Picky;
        for _ in 0..30 {
            world.send_many(1).await;
            seconds(5).await;
        }
        assert_eq!((world.health(0).state, world.counts(0).dead_letters, world.counts(0).pending), (Blocked, 20, 10));
    });
}

#[test]
fn a_missing_target_blocks_until_another_event_gets_through() {
    for second_key in ["same", "other"] {
        simulate(1, async |mut world| {
            one_channel(&mut world, json!({})).await;
            world.send(vec![vec![Sent { realm: BAD, ..Sent::of_key("same") }]]).await;
            seconds(600).await;
            assert_eq!(
                (world.health(0).state, world.health(0).reason(), world.counts(0).dead_letters),
                (Blocked, "MissingTarget", 0)
            );
            world.send(vec![vec![Sent::of_key(second_key)]]).await;
            seconds(1).await;
            assert_eq!(
                (world.health(0).state, world.counts(0).delivered, world.counts(0).dead_letters),
                (Healthy, 1, 1)
            );
        });
    }
}

#[test]
fn making_a_missing_target_costs_no_event_whenever_it_is_made() {
    for (seed, delay) in (0..60).map(|seed| (seed, Duration::from_millis(seed * 17))) {
        simulate(seed, async |mut world| {
            let receiver = one_channel(&mut world, json!({})).await;
            receiver.state().mood = Mood::Bare;
            world.send(vec![(0..100).map(|number| Sent::of_key(number % 7)).collect()]).await;
            sleep(delay).await;
            receiver.state().mood = Mood::Up;
            seconds(60).await;
            assert_eq!((world.counts(0).delivered, world.counts(0).dead_letters), (100, 0), "after {delay:?}");
        });
    }
}

#[test]
fn a_run_of_bad_events_does_not_block_the_good_one_behind_it() {
    // Behind its own key it is found within the stake; behind others, however many.
    for (count, keys) in [(15, 1), (300, 1000)] {
        simulate(1, async |mut world| {
            let receiver = one_channel(&mut world, json!({"delivery": {"workers": 1}})).await;
            let mut events: Vec<_> = (0..count).map(|id| Sent { client: BAD, ..Sent::of_key(id % keys) }).collect();
            events.push(Sent::of_key(count % keys));
            world.send(vec![[events, vec![Sent::of_key(0); 30]].concat()]).await;
            seconds(60).await;
            assert_eq!(sorted_arrivals(&receiver), (count..count + 31).collect::<Vec<_>>());
            assert_eq!(world.counts(0).dead_letters, count as u64);
        });
    }
}

#[test]
fn good_events_behind_a_bad_one_of_every_key_get_through_in_the_end() {
    simulate(1, async |mut world| {
        one_channel(&mut world, json!({})).await;
        for realm in [BAD, "shop"] {
            world.send(vec![(0..100).map(|key| Sent { realm, ..Sent::of_key(key) }).collect()]).await;
            seconds(10).await;
        }
        seconds(200).await;
        assert_eq!((world.counts(0).delivered, world.counts(0).dead_letters), (100, 100));
    });
}

#[test]
fn a_brief_mistake_is_reported_soon_and_costs_at_most_the_stake() {
    for (keys, most_dead) in [(1, 20), (7, 20), (200, 0)] {
        for millis in (0..1500).step_by(100) {
            simulate(millis, async |mut world| {
                let receiver = one_channel(&mut world, json!({})).await;
                receiver.state().mood = Mood::Picky;
                world.send(vec![(0..400).map(|id| Sent::of_key(id % keys)).collect()]).await;
                sleep(Duration::from_millis(millis)).await;
                assert!(millis < 600 || world.health(0).state == Blocked, "{keys} keys, {millis} ms");
                receiver.state().mood = Mood::Up;
                seconds(10).await;
                let counts = world.counts(0);
                let most_dead = if millis < 600 { most_dead } else { 0 };
                assert!(
                    counts.pending == 0 && counts.dead_letters <= most_dead,
                    "{keys} keys, {millis} ms: {counts:?}"
                );
            });
        }
    }
}

#[test]
fn a_high_risk_event_that_always_fails_does_not_stop_the_others() {
    simulate(1, async |mut world| {
        one_channel(&mut world, json!({"delivery": {"priority": "HighRiskFirst"}})).await;
        world.send(vec![vec![Sent { risk: Risk::High, client: CRASHES, ..Sent::of_key(0) }]]).await;
        seconds(60).await;
        world.send_many(100).await;
        seconds(120).await;
        assert_eq!((world.counts(0).delivered, world.counts(0).pending), (100, 1));
    });
}

#[test]
fn a_failing_fallback_shows_beside_the_cause() {
    simulate(1, async |mut world| {
        let (primary, fallback) = (world.add("a", json!({})), world.receiver());
        (primary.state().mood, fallback.state().mood) = (Mood::Down, Mood::WrongPassword);
        world.routes[0].fallback = Some(fallback);
        world.start().await;
        seconds(60).await;
        assert_eq!(world.health(0).message(), "down; the fallback fails too: wrong password");
        primary.state().mood = Mood::Up;
        seconds(60).await;
        assert_eq!(world.health(0).message(), "Delivering");
    });
}

#[test]
fn the_rate_limit_holds_in_every_second_and_is_reached() {
    for rate in [1, 30, 1000] {
        simulate(1, async |mut world| {
            let receiver = one_channel(&mut world, json!({"delivery": {"maxEventsPerSecond": rate}})).await;
            world.send_many(rate * 10).await;
            seconds(11).await;
            assert_eq!(world.counts(0).delivered, rate as u64 * 10);
            let sends = receiver.state().sends.clone();
            for (start, _) in &sends {
                let second = sends.iter().filter(|(at, _)| (*start..*start + Duration::from_millis(990)).contains(at));
                assert!(second.map(|(_, size)| size).sum::<usize>() <= rate + rate / 20);
            }
        });
    }
}

#[test]
fn high_risk_events_overtake_a_backlog_only_when_asked_to() {
    for (priority, overtakes) in [("HighRiskFirst", true), ("InOrder", false)] {
        simulate(1, async |mut world| {
            let receiver =
                one_channel(&mut world, json!({"delivery": {"priority": priority, "maxEventsPerSecond": 100}})).await;
            world.send_many(8000).await;
            world.send(vec![vec![Sent { risk: Risk::High, ..Sent::of_key(0) }]]).await;
            seconds(1).await;
            assert_eq!(receiver.state().arrivals.contains(&8000), overtakes);
            let counts = world.counts(0);
            assert_eq!(counts.delivered + counts.pending, 8001);
            world.restart().await;
            seconds(90).await;
            assert_eq!(sorted_arrivals(&receiver), (0..=8000).collect::<Vec<_>>());
        });
    }
}

#[test]
fn the_fallback_gets_a_copy_of_what_waits_and_the_primary_gets_it_all() {
    simulate(1, async |mut world| {
        let (primary, fallback) = (world.add("a", json!({})), world.receiver());
        world.routes[0].fallback = Some(fallback.clone());
        world.start().await;
        for mood in [Mood::Up, Mood::Down, Mood::Up, Mood::WrongPassword] {
            primary.state().mood = mood;
            seconds(60).await;
            world.send_many(10).await;
            seconds(60).await;
            world.restart().await;
        }
        primary.state().mood = Mood::Up;
        seconds(60).await;
        assert_eq!(sorted_arrivals(&fallback), (10..20).chain(30..40).collect::<Vec<_>>());
        assert_eq!(sorted_arrivals(&primary), (0..40).collect::<Vec<_>>());
    });
}

#[test]
fn channels_read_the_disk_only_while_they_are_behind() {
    simulate(1, async |mut world| {
        let other = world.add("other", json!({}));
        let receiver = one_channel(&mut world, json!({})).await;
        let reads_the_disk = async |world: &mut World, count| {
            world.disk.state().bytes_read = 0;
            world.send_many(count).await;
            seconds(10).await;
            receiver.state().mood = Mood::Up;
            seconds(60).await;
            world.disk.state().bytes_read > 0
        };
        assert!(!reads_the_disk(&mut world, 1000).await);
        receiver.state().mood = Mood::Down;
        assert!(reads_the_disk(&mut world, 10_000).await);
        assert!(!reads_the_disk(&mut world, 1000).await);
        assert!([receiver, other].iter().all(|receiver| sorted_arrivals(receiver).into_iter().eq(0..12_000)));
    });
}

#[test]
fn a_crash_repeats_no_more_than_the_window() {
    simulate(1, async |mut world| {
        let receiver = one_channel(&mut world, json!({})).await;
        receiver.state().mood = Mood::Down;
        world.send_many(20_000).await;
        receiver.state().mood = Mood::Up;
        while receiver.state().arrivals.len() < 10_000 {
            sleep(Duration::from_millis(1)).await;
        }
        receiver.state().mood = Mood::Silent;
        seconds(1).await;
        world.kill().await;
        receiver.state().mood = Mood::Up;
        world.start().await;
        seconds(10).await;
        assert_eq!(world.counts(0).delivered, 20_000);
        assert!((1..=auditwire::channel::WINDOW).contains(&(receiver.state().arrivals.len() - 20_000)));
    });
}

#[test]
fn dead_letters_are_bounded_and_the_overflow_is_announced() {
    simulate(1, async |mut world| {
        world.options.limit_bytes = 64 << 10;
        let receiver = one_channel(&mut world, json!({})).await;
        for _ in 0..500 {
            world.send(vec![vec![Sent { client: BAD, ..Sent::of_key(0) }, Sent::of_key(0)]]).await;
            seconds(1).await;
        }
        let counts = world.counts(0);
        assert!(counts.shed > 0 && counts.dead_letters + counts.shed == 500, "{counts:?}");
        assert_eq!(receiver.state().notices[0]["details"]["cause"], "DeadLettersFull");
    });
}
