//! The measurements of docs/performance.md. Arguments choose among `cost`, `isolation` and `backlog`.

mod backlog;
mod cost;
mod figures;
mod isolation;
mod usage;
mod workload;

use workload::Workload;

const BENCHMARKS: [&str; 3] = ["cost", "isolation", "backlog"];

#[tokio::main(flavor = "current_thread")]
async fn main() {
    // Cargo adds `--bench`.
    let mut chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if chosen.is_empty() {
        chosen = BENCHMARKS.map(String::from).into();
    }
    let workload = Workload::generate();
    println!("{}; {workload}", usage::machine());
    for name in chosen {
        match name.as_str() {
            "cost" => cost::run(&workload).await,
            "isolation" => isolation::run(&workload).await,
            "backlog" => backlog::run(&workload).await,
            _ => panic!("no benchmark {name}: choose among {BENCHMARKS:?}"),
        }
    }
}
