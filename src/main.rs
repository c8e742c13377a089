//! The `hotspotdb` command.

/// Loading frees on one thread what it allocates on others, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    hotspotdb::main()
}
