fn main() -> std::process::ExitCode {
    noren::run(std::env::args_os())
}
