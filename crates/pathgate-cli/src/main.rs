use std::process::ExitCode;

// Reading traces is mostly allocation, on one thread and freed on another.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    pathgate_cli::run(std::env::args_os()).into()
}
