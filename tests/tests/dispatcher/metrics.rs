//! What `/metrics` says, against status and against what destinations saw.

use std::net::{SocketAddr, TcpListener};

use auditwire_tests::dispatcher::{Dispatcher, Metrics};
use auditwire_tests::events::Events;
use auditwire_tests::prometheus::{Prometheus, promtool};
use auditwire_tests::receiver::{Receiver, Reply};
use auditwire_tests::scratch::Scratch;
use auditwire_tests::{chart, config, http, ledger, ports, wait};
use serde_json::{Value, json};

use crate::{printed, suspended, to_receiver, to_stdout};

/// Rejects the events whose ids start with the word `bad`.
pub async fn choosy_receiver() -> Receiver {
    let receiver = Receiver::http().await;
    // A random id can start with those letters too, but goes on in hexadecimal.
    let is_bad =
        |event: &Value| ledger::id(event).split(|letter: char| !letter.is_ascii_hexdigit()).next() == Some("bad");
    receiver.script(move |request| Reply::status(if request.events().iter().any(is_bad) { 400 } else { 200 }));
    receiver
}

#[tokio::test]
async fn every_matched_event_is_in_one_count_as_in_status_and_across_a_restart() {
    let (hook, mut events) = (choosy_receiver().await, Events::seeded());
    let mut shop = suspended("shop");
    shop["spec"]["filter"] = json!({"realms": ["shop"]});
    let mut dispatcher = Dispatcher::new(&[to_receiver("hook", &hook), shop]).with_option("--spool-size", "64Ki");
    dispatcher.start().await;
    let mut of_shop = 0.;
    for round in 0..15 {
        let mut batch = events.batch(19);
        batch.push(events.one().with_id(&format!("bad-{round}")));
        of_shop += batch.iter().filter(|event| event.json["realmName"] == "shop").count() as f64;
        dispatcher.send(&batch).await;
        dispatcher.wait_for("hook", "to drain", |status| status.pending == 0).await;
    }
    assert!(dispatcher.cli(&["dlq", "purge", "hook", "--id", "bad-0"]).await.status.success());

    let metrics = Metrics::scrape(dispatcher.address()).await;
    assert_eq!((metrics.of("hook", "events_rejected_total"), metrics.of("hook", "events_retried_total")), (15., 0.));
    assert_eq!(metrics.of("hook", "delivery_latency_seconds_count"), 285.);
    assert_eq!(metrics.value(r#"sends_total{channel="hook",outcome="delivered"}"#), hook.accepted().len() as f64);
    assert!(metrics.value("spool_backlog_bytes") > metrics.value("spool_capacity_bytes") / 2.);
    promtool(&["check", "metrics"], Some(&Scratch::new("page").write("metrics", &metrics.0)));

    for is_restarted in [false, true] {
        if is_restarted {
            dispatcher.terminate().await;
            dispatcher.start().await;
        }
        let (metrics, status) = (Metrics::scrape(dispatcher.address()).await, dispatcher.status().await);
        let names = ["events_delivered_total", "events_pending", "dead_letters", "events_shed_total"];
        let counts = |channel| {
            [&names[..], &["events_purged_total"]]
                .concat()
                .iter()
                .map(|name| metrics.of(channel, name))
                .collect::<Vec<_>>()
        };
        for (place, (channel, matched)) in [("hook", 300.), ("shop", of_shop)].into_iter().enumerate() {
            let fields = ["delivered", "pending", "deadLetters", "shed", "purged"];
            assert_eq!(counts(channel), fields.map(|field| status["channels"][place][field].as_f64().unwrap()));
            assert_eq!((counts(channel).iter().sum(), metrics.of(channel, "events_matched")), (matched, matched));
        }
        assert_eq!(counts("hook"), [285., 0., 14., 0., 1.]);
        assert!(metrics.of("shop", "events_shed_total") > 0. && metrics.of("shop", "events_pending") > 0.);
        assert_eq!(metrics.value("events_accepted_total"), 300.);
    }
}

#[tokio::test]
async fn an_outage_shows_in_the_breaker_the_retries_the_age_and_the_latency() {
    let (hook, mut events) = (Receiver::http().await, Events::seeded());
    hook.script(|_| Reply::status(503));
    let dispatcher = Dispatcher::run(&[to_receiver("hook", &hook)]).await;
    dispatcher.send(&events.batch(1)).await;
    let down = Metrics::when(dispatcher.address(), "an event of some age", |metrics| {
        metrics.of("hook", "breaker_open") == 1. && metrics.of("hook", "oldest_pending_age_seconds") > 0.5
    })
    .await;
    assert_eq!(down.value(r#"channel_state{channel="hook",state="Down"}"#), 1.);
    assert_eq!(down.of("hook", "events_retried_total"), down.value(r#"sends_total{channel="hook",outcome="failed"}"#));
    assert!(down.of("hook", "events_retried_total") >= 4. && down.value("spool_backlog_bytes") > 0.);

    hook.script(|_| Reply::status(200));
    dispatcher.wait_for("hook", "to recover", |status| status.delivered == 1 && status.state == "Healthy").await;
    let up = Metrics::scrape(dispatcher.address()).await;
    assert_eq!([up.of("hook", "breaker_open"), up.of("hook", "oldest_pending_age_seconds")], [0., 0.]);
    assert_eq!((up.value("spool_backlog_bytes"), up.of("hook", "delivery_latency_seconds_count")), (0., 1.));
    assert!(up.of("hook", "delivery_latency_seconds_sum") >= down.of("hook", "oldest_pending_age_seconds"));
}

#[tokio::test]
async fn an_event_that_the_filter_leaves_has_no_age() {
    let (mut shop, mut events) = (suspended("shop"), Events::seeded());
    shop["spec"]["filter"] = json!({"realms": ["shop"]});
    let dispatcher = Dispatcher::run(&[suspended("all"), shop]).await;
    let age = |metrics: &Metrics, channel| metrics.of(channel, "oldest_pending_age_seconds");
    dispatcher.send(&[events.one().in_realm("staff")]).await;
    let before = Metrics::when(dispatcher.address(), "some age", |metrics| age(metrics, "all") > 0.2).await;
    assert_eq!(age(&before, "shop"), 0.);
    dispatcher.send(&[events.one().in_realm("shop")]).await;
    Metrics::when(dispatcher.address(), "a younger event", |metrics| {
        age(metrics, "shop") > 0. && age(metrics, "all") - age(metrics, "shop") > 0.1
    })
    .await;
}

#[tokio::test]
async fn hanging_sends_count_as_busy_until_they_end_and_series_end_with_their_channel() {
    let mut hook = Receiver::http().await;
    hook.script(|_| Reply::Hang);
    let mut channel = to_receiver("hook", &hook);
    (channel["spec"]["delivery"]["workers"], channel["spec"]["delivery"]["timeout"]) = (2.into(), "10m".into());
    let dispatcher = Dispatcher::run(&[channel]).await;
    dispatcher.send(&Events::seeded().batch(200)).await;
    let busy = Metrics::when(dispatcher.address(), "busy workers", |metrics| {
        metrics.of("hook", "workers_busy") == 2. && metrics.of("hook", "workers_busy_seconds_total") > 0.2
    })
    .await;
    assert_eq!(busy.of("hook", "workers"), 2.);

    dispatcher.configure(&[suspended("hook")]);
    dispatcher.wait_for_state("hook", "Suspended").await;
    hook.stop().await;
    Metrics::when(dispatcher.address(), "idle workers", |metrics| metrics.of("hook", "workers_busy") == 0.).await;
    dispatcher.configure(&[]);
    Metrics::when(dispatcher.address(), "the series to go", |metrics| !metrics.0.contains("channel=")).await;
}

#[tokio::test]
async fn the_metrics_port_serves_nothing_else_and_the_api_still_wants_its_token() {
    let (open, folder) = (ports::free_address(), Scratch::new("token"));
    let mut dispatcher = Dispatcher::new(&[to_stdout("out")])
        .with_option("--metrics-listen", open.to_string())
        .with_option("--token-file", folder.write("token", "a-token-for-the-api"));
    dispatcher.spawn();
    wait::until("the metrics port", async || dispatcher.stderr().contains("serving metrics")).await;
    let status = async |address: SocketAddr, request: &str| {
        let (method, path) = request.split_once(' ').unwrap();
        let request = http::client().request(method.parse().unwrap(), format!("http://{address}{path}"));
        request.json(&json!({"type": "LOGIN"})).send().await.unwrap().status()
    };
    for (request, expected) in [
        ("GET /metrics", 200),
        ("GET /healthz", 200),
        ("POST /metrics", 405),
        ("GET /v1/status", 404),
        ("POST /v1/events", 404),
        ("POST /v1/dead-letters", 404),
        ("POST /v1/tail", 404),
    ] {
        assert_eq!(status(open, request).await, expected, "{request}");
    }
    assert_eq!(status(dispatcher.address(), "GET /metrics").await, 401);
    assert_eq!(Metrics::scrape(open).await.value("events_accepted_total"), 0.);
}

#[tokio::test]
async fn a_metrics_port_that_is_taken_stops_nothing() {
    let owner = TcpListener::bind(ports::free_address()).unwrap();
    for is_the_apis_own in [false, true] {
        let dispatcher = Dispatcher::new(&[to_stdout("out")]);
        let taken = if is_the_apis_own { dispatcher.address() } else { owner.local_addr().unwrap() };
        let mut dispatcher = dispatcher.with_env("AUDITWIRE_METRICS_LISTEN", taken.to_string());
        dispatcher.start().await;
        dispatcher.send(&Events::seeded().batch(3)).await;
        assert_eq!(printed(&dispatcher, "out").await.len(), 3);
        assert_eq!(dispatcher.stderr().matches("cannot serve metrics").count(), 1, "{}", dispatcher.stderr());
    }
}

/// The cluster suite does the same with the operator's metrics as well.
#[tokio::test]
async fn a_real_prometheus_has_data_for_the_dashboard_and_raises_an_alert() {
    let (hook, inbox, mut events) = (choosy_receiver().await, Scratch::new("inbox"), Events::seeded());
    let nowhere = json!({"http": {"url": format!("http://{}", ports::free_address())}});
    let retry = json!({"retry": {"interval": "20ms"}});
    let down = config::channel("down", json!({"destination": nowhere, "fallback": {"stdout": {}}, "delivery": retry}));
    let source = json!({"redis": {"url": format!("redis://{}", ports::free_address()), "streams": ["orders"]}});
    let stock = config::subscription("stock", json!({"source": source}));
    let mut dispatcher =
        Dispatcher::new(&[to_receiver("hook", &hook), down, stock]).with_option("--inbox", inbox.path());
    dispatcher.start().await;

    let rendered = chart::template(&[chart::ALL_MONITORING]).unwrap();
    let target = json!({"targets": [dispatcher.address()], "labels": {"namespace": "shop", "pod": "keycloak-0"}});
    let jobs = json!([{"job_name": "auditwire", "static_configs": [target]}]);
    let prometheus = Prometheus::start(jobs, &chart::rules(&rendered)).await;
    prometheus.wait_for_data("up == 1").await;
    dispatcher.send(&[events.batch(30), vec![events.one().with_id("bad")]].concat()).await;

    let mut queries = chart::monitoring_queries(&rendered);
    queries.retain(|query| !query.contains("auditwire_operator_"));
    assert!(queries.len() > 30, "{queries:?}");
    for query in queries {
        prometheus.wait_for_data(&query).await;
    }
    prometheus.wait_for_data(r#"ALERTS{alertname="AuditwireDeadLetters", channel="hook", alertstate="firing"}"#).await;
    prometheus.wait_for_data(r#"ALERTS{alertname="AuditwireBreakerOpen", channel="down"}"#).await;
    let alerts = prometheus.get("alerts", &[]).await.to_string();
    assert!(alerts.contains("Channel hook holds 1 dead letters") && !alerts.contains("error expanding"), "{alerts}");
}
