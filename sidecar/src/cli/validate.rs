//! `auditwire validate`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use crate::config::{Config, MISSING_SECRET, Source};

#[derive(clap::Args)]
pub struct Args {
    /// A file or folder of AuditChannels and their Secrets
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    config: PathBuf,
    /// Accept channels whose Secrets are kept elsewhere, as in a cluster
    #[arg(long)]
    without_secrets: bool,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let config = Config::parse(&Source { path: args.config.clone(), pod_labels: None }.read());
    let problems: Vec<_> =
        config.all_problems().filter(|problem| !(args.without_secrets && problem.reason == MISSING_SECRET)).collect();
    for problem in &problems {
        let hint = if problem.reason == MISSING_SECRET { ", or pass --without-secrets" } else { "" };
        eprintln!("{problem}{hint}");
    }
    if !problems.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    ensure!(!config.channels.is_empty(), "{} holds no AuditChannel", args.config.display());
    for channel in &config.channels {
        writeln!(std::io::stdout(), "{} is valid", channel.metadata.name)?;
    }
    Ok(ExitCode::SUCCESS)
}
