fn main() -> std::process::ExitCode {
    auditwire::cli::main()
}
