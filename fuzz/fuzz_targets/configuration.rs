#![no_main]

use auditwire::config::{Config, Files};

libfuzzer_sys::fuzz_target!(init: auditwire::destination::tls::install_cryptography(), |text: &str| {
    let header = "apiVersion: auditwire.dev/v1alpha1\nkind: AuditChannel\nmetadata: {name: a}\nspec:\n";
    for text in [text.to_owned(), format!("{header}{text}")] {
        let config = Config::parse(&Files { texts: vec![("channels.yaml".into(), Ok(text))], pod_labels: None });
        assert!(config.all_problems().all(|problem| !problem.to_string().contains(char::is_control)));
    }
});
