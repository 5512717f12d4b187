//! The `leitong` command.

// The system's allocator returns and fetches pages for every batch, and threads contend in it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    leitong::cli::main()
}
