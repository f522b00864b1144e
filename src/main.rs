// With musl's allocator the threads wait for one lock, and glibc's grows each thread's heap by
// thousands of system calls.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    noren::run(std::env::args_os())
}
