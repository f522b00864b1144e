//! A server from `noren build` against the same one with Go's atomic counters.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use tempfile::TempDir;

use crate::support::{NOREN, command, median, output, seconds};

const REQUESTS: usize = 20_000;

pub fn run() {
    let (sources, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/server"),
        TempDir::new().expect("a scratch folder"),
    );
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
    let mut servers = ["./ours", "./stock"].map(|program| {
        let mut child = command(folder.path(), &[program])
            .env("GOCOVERDIR", folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .expect("it starts");
        let line = BufReader::new(child.stdout.take().expect("a pipe"))
            .lines()
            .next()
            .and_then(Result::ok)
            .expect("its addresses");
        (child, line)
    });
    let (mut ratios, mut kilobytes) = (Vec::new(), Vec::new());
    for _ in 0..11 {
        let [ours, stock] = servers.each_ref().map(|(_, addresses)| {
            let words: Vec<&str> = ["./drive", "Noren-Scope"].into_iter().collect();
            seconds(|| {
                drop(output(
                    folder.path(),
                    &[
                        &words[..],
                        &[&REQUESTS.to_string()],
                        &addresses.split(' ').collect::<Vec<_>>(),
                    ]
                    .concat(),
                ))
            })
        });
        ratios.push(stock / ours);
        let status =
            std::fs::read_to_string(format!("/proc/{}/statm", servers[0].0.id())).expect("Linux");
        kilobytes.push(
            4 * status
                .split(' ')
                .nth(1)
                .and_then(|pages| pages.parse::<u64>().ok())
                .expect("a number"),
        );
    }
    println!("throughput: {:.2} of -covermode=atomic", median(ratios));
    println!(
        "memory: {} KB after {REQUESTS} requests, {} KB after {}",
        kilobytes[0],
        kilobytes[10],
        11 * REQUESTS
    );
    servers
        .iter_mut()
        .for_each(|(child, _)| drop((child.kill(), child.wait())));
}
