//! `noren build`, with real servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use crate::support::pty::Pty;
use crate::support::{Folder, NOREN, Ran, column};

/// Dropping it sends SIGKILL.
struct Server {
    child: Child,
    addresses: Vec<String>,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut line)
            .unwrap();
        Self {
            child,
            addresses: line.split_whitespace().map(str::to_owned).collect(),
        }
    }

    /// Sends the requests on one connection.
    fn get(&self, requests: impl IntoIterator<Item = (&'static str, String)>) {
        let mut stream = BufReader::new(
            TcpStream::connect(self.addresses[0].trim_start_matches("http://")).unwrap(),
        );
        for (route, scope) in requests {
            let request =
                format!("GET /{route} HTTP/1.1\r\nHost: x\r\nNoren-Scope: {scope}\r\n\r\n");
            stream.get_mut().write_all(request.as_bytes()).unwrap();
            let head: Vec<String> = stream
                .by_ref()
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty())
                .collect();
            assert!(head[0].contains("200"), "{head:?}");
        }
    }

    /// What it said on standard error.
    fn kill(mut self) -> String {
        self.child.kill().unwrap();
        std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Builds the fixture into a folder that has no sources.
fn built(sources: &Folder, arguments: &[&str]) -> Folder {
    let elsewhere = Folder::empty();
    let server = elsewhere.path("server");
    let output = ["-o", &server.to_string_lossy()];
    sources
        .noren(&[&["build"], arguments, &output].concat())
        .ok();
    elsewhere
}

/// Who ran `a`, `b`, `c` and `plain`.
fn owners(folder: &Folder, inputs: &[&str]) -> [String; 4] {
    [20, 21, 22, 23].map(|line| {
        column(
            &folder.json(&[&["who", &format!("work.go:{line}")], inputs].concat())["tests"],
            "name",
        )
        .join(" ")
    })
}

#[test]
#[ignore = "slow: starts go many times"]
fn mixed_requests_get_exact_owners_after_a_kill_and_without_the_source_folder() {
    let sources = Folder::fixture("server");
    let folder = built(&sources, &["--embed-code", "--header", "x-scenario"]);
    sources
        .run(
            "go",
            &[
                "build",
                "-o",
                &folder.path("drive").to_string_lossy(),
                "./drive",
            ],
        )
        .ok();
    let text = sources.read("work/work.go");
    drop(sources);
    let server = Server::start(&mut folder.command("./server", &[]));
    folder
        .run(
            "./drive",
            &[
                "X-Scenario",
                "4000",
                &server.addresses[0],
                &server.addresses[1],
            ],
        )
        .ok();
    assert_eq!(server.kill(), "");
    assert_eq!(
        owners(&folder, &["./server", "."]),
        ["a1 a2", "b1 b2", "c1 c2", ""]
    );
    folder
        .noren(&["who", "work.go:23", "./server", "."])
        .ok()
        .says("ran outside any test");
    assert_eq!(
        column(
            &folder.json(&["sources", "-o", "out", "./server", "."])["files"],
            "state"
        ),
        ["found", "found"]
    );
    folder
        .noren(&["summary", "./server", "."])
        .ok()
        .says("server: 6 tests");
    assert_eq!(folder.read("out/ex/server/work/work.go"), text);
}

#[test]
#[ignore = "downloads gRPC"]
fn grpc_calls_and_h2c_requests_get_exact_owners() {
    let sources = Folder::fixture("grpc");
    let library = Folder::fixture("server");
    sources.write(
        "go.mod",
        sources
            .read("go.mod")
            .replace("../server", &library.root().to_string_lossy()),
    );
    let folder = built(&sources, &["--embed-code", "-coverpkg=ex/server/work"]);
    drop(sources);
    drop(library);
    let server = Server::start(&mut folder.command("./server", &[]));
    Ran::of(
        folder
            .command("./server", &[&server.addresses[0], &server.addresses[1]])
            .env("NOREN_DIR", "_client"),
    )
    .ok();
    assert_eq!(
        owners(&folder, &["./server", "."]),
        ["a1 a2", "b1 b2", "c1 c2", ""]
    );
}

#[test]
fn restarts_and_replicas_add_up_and_another_build_is_left_out() {
    let sources = Folder::fixture("server");
    let folder = built(&sources, &["--embed-code"]);
    let run = |program: &Folder, scope: &str, route: &str, store: &str| {
        let mut command = folder.command(&program.path("server").to_string_lossy(), &[route]);
        assert_eq!(
            Ran::of(command.env("NOREN_SCOPE", scope).env("NOREN_DIR", store))
                .ok()
                .err,
            ""
        );
    };
    run(&folder, "one", "a", "");
    run(&folder, "one", "a", "copied/from/afar");
    run(&folder, "one", "b", "");
    run(&folder, "two", "b", "");
    run(&folder, "", "c", "");
    assert_eq!(
        owners(&folder, &["./server", "."]),
        ["one", "one two", "", ""]
    );
    assert_eq!(
        folder.json(&["who", "work.go:20", "."])["tests"][0]["hits"],
        2
    );

    // The same blocks, from another text.
    let edited = sources
        .read("work/work.go")
        .replace("one function", "one  routine");
    sources.write("work/work.go", edited);
    let newer = built(&sources, &[]);
    run(&newer, "one", "c", "");
    assert_eq!(owners(&folder, &["."]), ["", "", "one", ""]);
    assert_eq!(
        owners(&folder, &["./server", "."]),
        ["one", "one two", "", ""]
    );
    folder
        .noren(&["summary", "."])
        .ok()
        .says("left out 5 records of a different build");
    newer
        .noren(&["sources", "./server"])
        .exits(2)
        .says("without --embed-code");
}

#[test]
fn the_explorer_follows_a_running_server() {
    let folder = built(&Folder::fixture("server"), &["--embed-code"]);
    let mut screen = Pty::start(&[NOREN, "./server", "."], folder.root(), (120, 30), &[]);
    screen.wait_for("no counts yet");
    let server = Server::start(&mut folder.command("./server", &[]));
    server.get([("a", "first".to_owned())]);
    screen.wait_for("◆ first");
    let mut later = Pty::start(&[NOREN, "./server", "."], folder.root(), (120, 30), &[]);
    later.wait_for("◆ first");
    server.get([("b", "second".to_owned())]);
    screen.wait_for("◆ second");
    later.wait_for("◆ second");
}

#[test]
fn names_are_capped_and_a_bad_disk_gives_one_warning() {
    let folder = built(&Folder::fixture("server"), &[]);
    let server = Server::start(&mut folder.command("./server", &[]));
    server.get([("b", "../$(x)\u{202e}".to_owned()), ("c", "x".repeat(257))]);
    server.get((0..10_004).map(|n| ("a", n.to_string())));
    assert_eq!(folder.json(&["summary", "."])["tests"], 10_000);
    folder
        .noren(&["who", "work.go:21", "."])
        .ok()
        .says("../$(x)\u{fffd}")
        .says("6 requests counted for no test");
    drop(server);

    // A file where the folder should be, no room at all, and room that runs out.
    for setup in ["export NOREN_DIR=server/x", "ulimit -f 0", "ulimit -f 200"] {
        std::fs::remove_dir_all(folder.path(".noren")).ok();
        let server =
            Server::start(&mut folder.command("sh", &["-c", &format!("{setup}; exec ./server")]));
        server.get((0..500).map(|n| ("a", n.to_string())));
        let said = server.kill();
        assert_eq!(said.lines().count(), 1, "{setup}: {said}");
        assert!(said.contains("the program runs on"), "{setup}: {said}");
    }
    folder.noren(&["summary", "."]).ok().says("ran out of room");
}

#[test]
#[ignore = "slow: builds Go's library in another way"]
fn it_refuses_a_system_that_it_cannot_record_on() {
    let folder = Folder::fixture("server");
    Ran::of(folder.command(NOREN, &["build"]).env("GOOS", "windows"))
        .exits(2)
        .says("does not support windows");
    folder
        .write("main.go", "package main\nfunc main() { nope() }\n")
        .noren(&["build"])
        .exits(1)
        .says("undefined: nope");
}

#[test]
#[ignore = "slow: builds Go's library for another system"]
fn sources_are_read_from_a_binary_for_macos() {
    let folder = Folder::module();
    let main = r#"package main

import "ex/m"

func main() { m.F(true) }
"#;
    folder.write("cmd/main.go", main);
    let mut command = folder.command(
        NOREN,
        &["build", "--embed-code", "-ldflags=-s", "-o", "mac", "./cmd"],
    );
    Ran::of(command.env("GOOS", "darwin").env("GOARCH", "arm64")).ok();
    assert_eq!(
        column(&folder.json(&["sources", "mac"])["files"], "from"),
        ["inside mac", "inside mac"]
    );
}

#[test]
fn a_version_1_record_opens() {
    assert_eq!(
        owners(&Folder::fixture("v1"), &["process.record.gz"]),
        ["", "scenario", "", ""]
    );
}

#[test]
fn scenarios_are_never_handed_to_go_test() {
    let folder = Folder::fixture("server");
    let tests = r#"package work
import "testing"
func TestA(*testing.T) { Do("a") }
func TestB(*testing.T) { Do("a") }
"#;
    folder.write("work/w_test.go", tests);
    folder.noren(&["run", "./work"]).ok();
    folder.noren(&["build", "-o", "server"]).ok();
    for scope in ["one", "two"] {
        Ran::of(folder.command("./server", &["a"]).env("NOREN_SCOPE", scope)).ok();
    }
    folder
        .noren(&["redundant", "--print", "run"])
        .ok()
        .says("# Not for go test: one, two, of ex/server#scenarios");
    folder
        .noren(&["prune", "--no-run"])
        .says("it is a scenario");
    assert_eq!(
        column(&folder.json(&["verify"])["keep"], "name"),
        ["one", "two", "TestA"]
    );
}
