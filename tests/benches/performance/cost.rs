//! CPU, memory and throughput on the way to Kafka, beside two programs that do less.

use std::net::SocketAddr;
use std::process::Command;
use std::time::Instant;

use auditwire_tests::config::channel;
use auditwire_tests::dispatcher::Dispatcher;
use auditwire_tests::install::install;
use auditwire_tests::kafka::Kafka;
use auditwire_tests::process::Process;
use auditwire_tests::scratch::Scratch;
use auditwire_tests::{ports, wait};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::figures::Figures;
use crate::usage;
use crate::workload::{EVENTS, Workload};

const RUNS: usize = 5;

#[derive(Clone, Copy, Debug)]
enum Shipper {
    Auditwire,
    Rsyslog,
    Kcat,
}

#[derive(Default)]
struct Costs {
    cpu_microseconds: Figures,
    events_per_second: Figures,
    peak_rss_mib: Figures,
}

/// One shipper's delivery of the workload to a topic of its own.
struct Run<'a> {
    kafka: &'a Kafka,
    topic: String,
    workload: &'a Workload,
    costs: &'a mut Costs,
}

pub async fn run(workload: &Workload) {
    install("peers");
    let kafka = Kafka::local().await;
    let mut results = [Shipper::Auditwire, Shipper::Rsyslog, Shipper::Kcat].map(|shipper| (shipper, Costs::default()));

    // The first round only warms the broker up. Shippers take turns, so drift touches all alike.
    for round in 0..=RUNS {
        for (shipper, costs) in &mut results {
            eprintln!("cost: round {round} of {RUNS}, {shipper:?}");
            let costs = if round == 0 { &mut Costs::default() } else { costs };
            let run = Run { kafka: &kafka, topic: format!("{shipper:?}-{round}"), workload, costs };
            run.measure(*shipper).await;
        }
    }

    println!("\n| Shipper | CPU µs per event | Events per second | Peak RSS, MiB |\n|---|---|---|---|");
    for (shipper, Costs { cpu_microseconds, events_per_second, peak_rss_mib }) in results {
        println!("| {shipper:?} | {cpu_microseconds:.1} | {events_per_second} | {peak_rss_mib} |");
    }
}

impl Run<'_> {
    async fn measure(mut self, shipper: Shipper) {
        self.kafka.create_topic(&self.topic).await;
        match shipper {
            Shipper::Auditwire => self.auditwire().await,
            Shipper::Rsyslog => self.rsyslog().await,
            Shipper::Kcat => self.kcat().await,
        }
        assert_eq!(self.kafka.count(&self.topic).await, EVENTS);
        self.kafka.delete_topic(&self.topic).await;
    }

    async fn auditwire(&mut self) {
        let destination = json!({"kafka": {"brokers": [self.kafka.bootstrap()], "topic": self.topic}});
        let mut dispatcher = Dispatcher::run(&[channel("kafka", json!({"destination": destination}))]).await;
        let start = Instant::now();
        self.workload.post(&dispatcher).await;
        self.finish(start, dispatcher.process(), None).await;
    }

    async fn rsyslog(&mut self) {
        let (folder, address) = (Scratch::new("rsyslog"), ports::free_address());
        let mut command = Command::new("/usr/sbin/rsyslogd");
        command.args(["-n", "-iNONE", "-f"]).arg(folder.write("rsyslog.conf", self.rsyslog_settings(address)));
        let process = Process::spawn("rsyslog", &mut command, &folder.join("log"));
        let mut stream = wait::for_ok("rsyslog to listen", async || TcpStream::connect(address).await).await;
        let start = Instant::now();
        for batch in self.workload.batches() {
            stream.write_all(batch).await.expect("rsyslog reads");
        }
        self.finish(start, &process, None).await;
    }

    /// Parses each event for its key, and queues in memory.
    fn rsyslog_settings(&self, address: SocketAddr) -> String {
        let (ip, port, broker, topic) = (address.ip(), address.port(), self.kafka.bootstrap(), &self.topic);
        format!(
            r#"module(load="imptcp")
            module(load="mmjsonparse")
            module(load="omkafka")
            template(name="line" type="string" string="%rawmsg%")
            template(name="user" type="string" string="%$!userId%%$!resourcePath%")
            ruleset(name="ship" queue.type="FixedArray" queue.size="50000" queue.dequeueBatchSize="1024") {{
                action(type="mmjsonparse" cookie="" useRawMsg="on")
                action(type="omkafka" broker=["{broker}"] topic="{topic}" template="line" dynaKey="on" key="user"
                    partitions.auto="on" confParam=["enable.idempotence=true", "queue.buffering.max.messages={EVENTS}"])
            }}
            input(type="imptcp" address="{ip}" port="{port}" ruleset="ship")
            "#
        )
    }

    async fn kcat(&mut self) {
        let folder = Scratch::new("kcat");
        let mut command = Command::new("kcat");
        command.args(["-P", "-b", &self.kafka.bootstrap(), "-t", &self.topic, "-K", "\t"]);
        command.args(["-X", "enable.idempotence=true", "-l"]).arg(folder.write("events", self.workload.keyed_lines()));
        let start = Instant::now();
        let process = Process::spawn("kcat", &mut command, &folder.join("log"));
        // It ends with its input, and its memory can be read only while it runs.
        self.kafka.wait_for_count(&self.topic, EVENTS / 2).await;
        self.finish(start, &process, usage::peak_rss_mib(process.id())).await;
    }

    async fn finish(&mut self, start: Instant, process: &Process, earlier_peak_rss: Option<f64>) {
        self.kafka.wait_for_count(&self.topic, EVENTS).await;
        self.costs.events_per_second.add(EVENTS as f64 / start.elapsed().as_secs_f64());
        self.costs.cpu_microseconds.add(usage::cpu_seconds(process.id()) * 1e6 / EVENTS as f64);
        self.costs.peak_rss_mib.add(usage::peak_rss_mib(process.id()).or(earlier_peak_rss).expect("it was running"));
    }
}
