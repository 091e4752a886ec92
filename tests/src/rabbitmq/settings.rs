//! The node's configuration files and environment.

use serde_json::json;

use super::{Listener, MAX_MESSAGE_BYTES, OUTSIDER, PASSWORD, RabbitMq, USER};

/// Distribution stays on loopback, and idle schedulers do not spin.
const ERLANG_FLAGS: &str = "-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none";

impl RabbitMq {
    pub(super) fn write_settings(&self) {
        let identity = self.authority.issue(&self.address(Listener::Tls).ip().to_string());
        let settings = format!(
            "listeners.tcp.default = {plain}\n\
            listeners.ssl.default = {tls}\n\
            ssl_options.cacertfile = {roots}\n\
            ssl_options.certfile = {certificate}\n\
            ssl_options.keyfile = {key}\n\
            ssl_options.verify = verify_none\n\
            distribution.listener.interface = 127.0.0.1\n\
            load_definitions = {definitions}\n\
            max_message_size = {MAX_MESSAGE_BYTES}\n\
            handshake_timeout = 60000\n\
            ssl_handshake_timeout = 60000\n\
            log.console.level = warning\n",
            plain = self.address(Listener::Plain),
            tls = self.address(Listener::Tls),
            roots = self.folder.write("roots.pem", self.authority.certificate()).display(),
            certificate = self.folder.write("certificate.pem", identity.certificate).display(),
            key = self.folder.write("key.pem", identity.key).display(),
            definitions = self.folder.write("definitions.json", definitions()).display(),
        );
        self.folder.write("rabbitmq.conf", settings);
        self.folder.write("enabled_plugins", "[].");
    }

    /// An Erlang expression. The configuration file has one set of TLS options for all listeners.
    pub(super) fn open_mutual_tls_listener(&self) -> String {
        let address = self.address(Listener::MutualTls);
        let (ip, port, folder) = (address.ip(), address.port(), self.folder.path().display());
        format!(
            r#"ok = rabbit_networking:start_ssl_listener({{"{ip}", {port}}}, [
                {{cacertfile, "{folder}/roots.pem"}},
                {{certfile, "{folder}/certificate.pem"}},
                {{keyfile, "{folder}/key.pem"}},
                {{verify, verify_peer}},
                {{fail_if_no_peer_cert, true}}
            ], 1)"#
        )
    }

    pub(super) fn environment(&self) -> Vec<(&'static str, String)> {
        let path = |name| self.folder.join(name).display().to_string();
        vec![
            ("HOME", path("")),
            ("LANG", "C.UTF-8".into()),
            ("ERL_EPMD_ADDRESS", "127.0.0.1".into()),
            ("ERL_EPMD_PORT", self.epmd_port.to_string()),
            // Makes the start script become the node, so that its end is the node's end.
            ("RUNNING_UNDER_SYSTEMD", "true".into()),
            ("RABBITMQ_NODENAME", "rabbit@localhost".into()),
            ("RABBITMQ_DIST_PORT", self.distribution_port.to_string()),
            ("RABBITMQ_CONFIG_FILE", path("rabbitmq.conf")),
            ("RABBITMQ_ENABLED_PLUGINS_FILE", path("enabled_plugins")),
            ("RABBITMQ_MNESIA_BASE", path("data")),
            ("RABBITMQ_LOG_BASE", path("logs")),
            ("RABBITMQ_LOGS", "-".into()),
            ("RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS", ERLANG_FLAGS.into()),
            ("RABBITMQ_CTL_ERL_ARGS", ERLANG_FLAGS.into()),
        ]
    }
}

fn definitions() -> String {
    let user = |name| json!({"name": name, "password": PASSWORD, "tags": []});
    let rights = |name, on| json!({"user": name, "vhost": "/", "configure": on, "write": on, "read": on});
    json!({
        "vhosts": [{"name": "/"}],
        "users": [user(USER), user(OUTSIDER)],
        "permissions": [rights(USER, ".*"), rights(OUTSIDER, "^$")],
    })
    .to_string()
}
