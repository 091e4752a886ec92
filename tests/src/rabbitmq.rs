//! A real RabbitMQ node, with a listener for each way of connecting.

mod client;
mod settings;

use std::env;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::Command;

use tokio::net::TcpStream;
use tokio::sync::OnceCell;

pub use self::client::Message;
use crate::certificates::Authority;
use crate::install::install;
use crate::process::Process;
use crate::scratch::Scratch;
use crate::{paths, ports};

pub const VERSION: &str = "4.2.5";

/// A user that may do anything in the virtual host `/`.
pub const USER: &str = "auditwire";
/// A user that may log in to it, and do nothing.
pub const OUTSIDER: &str = "outsider";
/// The password of both.
pub const PASSWORD: &str = "rabbitmq-test-password";

/// Below the dispatcher's own limit, so that a test can exceed it.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Listener {
    Plain,
    Tls,
    MutualTls,
}

/// One node, which keeps its ports and data across restarts.
pub struct RabbitMq {
    process: Option<Process>,
    /// Erlang's port mapper. Left to the node, it would be a daemon on every interface.
    _epmd: Process,
    epmd_port: u16,
    distribution_port: u16,
    addresses: [SocketAddr; 3],
    authority: Authority,
    folder: Scratch,
}

impl RabbitMq {
    /// The node that this binary's tests share. Each uses exchanges and queues of its own.
    pub async fn shared() -> &'static Self {
        static SHARED: OnceCell<RabbitMq> = OnceCell::const_new();
        SHARED.get_or_init(Self::local).await
    }

    /// A node for one test to stop and break.
    pub async fn local() -> Self {
        Self::start_on(Ipv4Addr::LOCALHOST.into()).await
    }

    /// A node that takes AMQP on `ip`, an address of this network namespace.
    pub async fn start_on(ip: IpAddr) -> Self {
        install(&format!("rabbitmq@{VERSION}"));
        let folder = Scratch::new("rabbitmq");
        let epmd_port = ports::free_port();
        let mut rabbitmq = Self {
            process: None,
            _epmd: start_epmd(epmd_port, &folder).await,
            epmd_port,
            distribution_port: ports::free_port(),
            addresses: [(); 3].map(|()| (ip, ports::free_port()).into()),
            authority: Authority::new("rabbitmq"),
            folder,
        };
        rabbitmq.write_settings();
        rabbitmq.start().await;
        rabbitmq
    }

    /// The plaintext listener's URL, without credentials.
    pub fn url(&self) -> String {
        format!("amqp://{}/%2f", self.address(Listener::Plain))
    }

    pub fn address(&self, listener: Listener) -> SocketAddr {
        self.addresses[listener as usize]
    }

    /// Signs the node's certificate, and those that it accepts.
    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// Starts the node again after [`stop`](Self::stop) or [`kill`](Self::kill).
    pub async fn start(&mut self) {
        let mut command = self.command("rabbitmq-server");
        command.args(["-eval", &self.open_mutual_tls_listener()]);
        let mut process = Process::spawn("RabbitMQ", &mut command, &self.folder.join("log"));
        let last_to_open = self.address(Listener::MutualTls);
        process.wait_until("to start", async || TcpStream::connect(last_to_open).await.is_ok()).await;
        self.process = Some(process);
    }

    pub async fn stop(&mut self) {
        self.process().terminate().await;
    }

    pub fn kill(&mut self) {
        self.process().kill();
    }

    pub fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("the node was started")
    }

    /// Runs `rabbitmqctl`, which must succeed.
    pub async fn control(&self, arguments: &[&str]) {
        let mut command = self.command("rabbitmqctl");
        let mut process = Process::spawn("rabbitmqctl", command.args(arguments), &self.folder.join("control.log"));
        assert!(process.wait().await.success(), "rabbitmqctl {arguments:?} failed");
    }

    fn command(&self, program: &str) -> Command {
        let search_path = [home().join("bin"), "/usr/bin".into(), "/bin".into()];
        let mut command = Command::new(home().join("lib/rabbitmq/sbin").join(program));
        command.current_dir(self.folder.path()).env_clear().envs(self.environment());
        command.env("PATH", env::join_paths(search_path).expect("a usable cache path"));
        command
    }
}

async fn start_epmd(port: u16, folder: &Scratch) -> Process {
    let mut command = Command::new(home().join("bin/epmd"));
    command.args(["-address", "127.0.0.1", "-port", &port.to_string()]);
    let mut epmd = Process::spawn("epmd", &mut command, &folder.join("epmd.log"));
    epmd.wait_until("to listen", async || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_ok()).await;
    epmd
}

fn home() -> PathBuf {
    paths::cache().join(format!("rabbitmq-{VERSION}"))
}
