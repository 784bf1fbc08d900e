use std::process::ExitCode;

fn main() -> ExitCode {
    pathgate_cli::run(std::env::args_os()).into()
}
