//! A server from `noren build` against the same one with Go's atomic counters.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use tempfile::TempDir;

use crate::support::{NOREN, command, median, output, seconds};

const REQUESTS: usize = 20_000;

struct Server {
    child: Child,
    addresses: String,
}

impl Server {
    fn start(folder: &Path, program: &str) -> Self {
        let mut child = command(folder, &[program])
            .env("GOCOVERDIR", folder)
            .stdout(Stdio::piped())
            .spawn()
            .expect("it starts");
        let addresses = BufReader::new(child.stdout.take().expect("a pipe"))
            .lines()
            .next()
            .and_then(Result::ok)
            .expect("its addresses");
        Self { child, addresses }
    }

    /// Seconds to answer a round of requests.
    fn drive(&self, folder: &Path) -> f64 {
        let requests = REQUESTS.to_string();
        let mut words = vec!["./drive", "Noren-Scope", &requests];
        words.extend(self.addresses.split(' '));
        seconds(|| drop(output(folder, &words)))
    }

    fn resident_kilobytes(&self) -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/statm", self.child.id())).expect("Linux");
        let pages: u64 = status
            .split(' ')
            .nth(1)
            .and_then(|pages| pages.parse().ok())
            .expect("a number");
        4 * pages
    }

    fn stop(mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn run() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/server");
    let folder = TempDir::new().expect("a scratch folder");
    let place = |name: &str| folder.path().join(name).to_string_lossy().into_owned();
    output(&sources, &[NOREN, "build", "-o", &place("ours")]);
    output(
        &sources,
        &[
            "go",
            "build",
            "-cover",
            "-covermode=atomic",
            "-o",
            &place("stock"),
        ],
    );
    output(&sources, &["go", "build", "-o", &place("drive"), "./drive"]);
    let ours = Server::start(folder.path(), "./ours");
    let stock = Server::start(folder.path(), "./stock");
    let mut ratios = Vec::new();
    let mut kilobytes = Vec::new();
    for _ in 0..11 {
        let our_time = ours.drive(folder.path());
        let stock_time = stock.drive(folder.path());
        ratios.push(stock_time / our_time);
        kilobytes.push(ours.resident_kilobytes());
    }
    println!("throughput: {:.2} of -covermode=atomic", median(ratios));
    println!(
        "memory: {} KB after {REQUESTS} requests, {} KB after {}",
        kilobytes[0],
        kilobytes[10],
        11 * REQUESTS
    );
    ours.stop();
    stock.stop();
}
