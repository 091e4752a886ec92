//! `auditwire status`

use std::process::ExitCode;

use auditwire_crds::Report;

use super::{Output, client, table};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    client: client::Args,
    #[arg(short, long, value_enum, default_value = "table")]
    output: Output,
}

pub async fn main(args: Args) -> anyhow::Result<ExitCode> {
    let report: Report = args.client.ask("/v1/status", None::<&()>).await?;
    if args.output == Output::Json {
        table::print_json(&report)?;
        return Ok(ExitCode::SUCCESS);
    }
    let rows = report.channels.into_iter().map(|channel| {
        let [delivered, pending, dead, shed] =
            [channel.delivered, channel.pending, channel.dead_letters, channel.shed].map(|count| count.to_string());
        [
            channel.name,
            channel.destination,
            format!("{:?}", channel.state),
            delivered,
            pending,
            dead,
            shed,
            channel.message,
        ]
    });
    table::print(["NAME", "DESTINATION", "STATE", "DELIVERED", "PENDING", "DEAD", "SHED", "MESSAGE"], rows)?;
    for error in
        [report.config_error, report.spool.error, report.inbox.and_then(|inbox| inbox.error)].into_iter().flatten()
    {
        eprintln!("error: {}", table::printable(&error));
    }
    Ok(ExitCode::SUCCESS)
}
