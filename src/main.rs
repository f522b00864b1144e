// The static Linux build would otherwise use musl's allocator, on whose one lock the threads wait.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    noren::run(std::env::args_os())
}
