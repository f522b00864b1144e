//! Edits to copies of a few files of Go's library and of gRPC, made as they are compiled. Each stays on its line,
//! so stack traces are unchanged.

use std::path::Path;

use Edit::{After, Before, FirstStatement, LastField};
use anyhow::{Context, Result, ensure};

use super::{Mode, value_of, write_beside_output};

#[derive(Debug)]
enum Edit {
    After(&'static str),
    Before(&'static str),
    /// In the function whose declaration starts so, whatever its parameters are.
    FirstStatement(&'static str),
    /// Assembly knows the offsets of the other fields.
    LastField(&'static str),
}

/// A file, an anchor that must occur in it exactly once, and what to do there.
type Patch = (&'static str, &'static str, Edit);

#[derive(Debug)]
struct Package {
    path: &'static str,
    patches: &'static [Patch],
    additions: &'static [&'static str],
    /// Only some versions of the package have the file.
    optional: bool,
}

const RUNTIME: &str = include_str!("../../../assets/recorder/runtime.go");

const GOROUTINES: &[Patch] = &[
    (
        "runtime2.go",
        "\ntype g struct {",
        LastField("noren uint32"),
    ),
    (
        "proc.go",
        "newg.startpc = fn.fn",
        After("; norenInherit(newg, callergp)"),
    ),
];

/// From Go 1.23 on, these let a `time.AfterFunc` callback inherit the scope that set the timer.
const TIMERS: &[Patch] = &[
    (
        "time.go",
        "\ntype timer struct {",
        LastField("noren uint32"),
    ),
    (
        "time.go",
        "\n\tt.period = period",
        After("; t.noren = getg().noren"),
    ),
    (
        "time.go",
        "\n\targ := t.arg",
        After("; norenOwner := t.noren"),
    ),
    (
        "time.go",
        "f(arg, seq, delay)\n",
        Before("norenOwner = norenEnter(norenOwner); "),
    ),
    (
        "time.go",
        "; f(arg, seq, delay)",
        After("; norenEnter(norenOwner)"),
    ),
];

const FOR_TESTS: &[Package] = &[
    Package {
        path: "runtime",
        patches: GOROUTINES,
        additions: &[
            RUNTIME,
            include_str!("../../../assets/recorder/runtime_tests.go"),
        ],
        optional: false,
    },
    Package {
        path: "testing",
        patches: &[
            (
                "testing.go",
                "\ntype common struct {",
                LastField("noren norenTest"),
            ),
            (
                "testing.go",
                "func tRunner(t *T, fn func(t *T)) {",
                After("t.norenBegin();"),
            ),
            (
                "testing.go",
                "func (t *T) report() {",
                After("t.norenReport();"),
            ),
            (
                "testing.go",
                "func (t *T) Parallel() {",
                After("t.noren.leaveSerial();"),
            ),
            (
                "testing.go",
                "func (c *common) Fail() {",
                After("norenSetFailed(c.noren.scope);"),
            ),
            (
                "fuzz.go",
                "func fRunner(f *F, fn func(*F)) {",
                After("f.norenBegin();"),
            ),
            (
                "fuzz.go",
                "func (f *F) report() {",
                After("f.norenReport();"),
            ),
            (
                "run_example.go",
                "func runExample(eg InternalExample) (ok bool) {",
                After("defer norenExample(eg.Name, &ok)();"),
            ),
        ],
        additions: &[include_str!("../../../assets/recorder/testing.go")],
        optional: false,
    },
    Package {
        path: "syscall",
        patches: &[(
            "exec_unix.go",
            "func forkExec(argv0 string, argv []string, attr *ProcAttr) (pid int, err error) {",
            After("attr = norenNameStarter(attr);"),
        )],
        additions: &[include_str!("../../../assets/recorder/syscall.go")],
        optional: false,
    },
];

const SERVE: &str = include_str!("../../../assets/recorder/server/serve.go");
const SERVE_HTTP: Edit =
    FirstStatement("defer norenEnter(norenServe(req.Header.Get(norenFieldName())));");

const FOR_PROGRAMS: &[Package] = &[
    Package {
        path: "runtime",
        patches: GOROUTINES,
        additions: &[
            RUNTIME,
            include_str!("../../../assets/recorder/server/runtime.go"),
        ],
        optional: false,
    },
    Package {
        path: "syscall",
        patches: &[],
        additions: &[include_str!("../../../assets/recorder/server/syscall.go")],
        optional: false,
    },
    // HTTP/2 comes through here too, except in servers that x/net runs by itself, such as h2c.
    Package {
        path: "net/http",
        patches: &[(
            "server.go",
            "func (sh serverHandler) ServeHTTP(",
            SERVE_HTTP,
        )],
        additions: &[SERVE],
        optional: false,
    },
    Package {
        path: "golang.org/x/net/http2",
        patches: &[("server.go", "func (sc *serverConn) runHandler(", SERVE_HTTP)],
        additions: &[SERVE],
        optional: true,
    },
    Package {
        path: "google.golang.org/grpc",
        patches: &[(
            "server.go",
            "func (s *Server) handleStream(",
            FirstStatement("defer norenEnter(norenServe(norenNameIn(stream.Context())));"),
        )],
        additions: &[
            SERVE,
            include_str!("../../../assets/recorder/server/grpc.go"),
        ],
        optional: false,
    },
    // Go's own counters stay at zero, so it need not write them, nor warn that it has nowhere to. The hook moved in 1.23.
    Package {
        path: "internal/coverage/cfile",
        patches: &[("hooks.go", "func InitHook(", FirstStatement("return;"))],
        additions: &[],
        optional: true,
    },
    Package {
        path: "runtime/coverage",
        patches: &[("hooks.go", "func initHook(", FirstStatement("return;"))],
        additions: &[],
        optional: true,
    },
];

fn packages(mode: Mode) -> &'static [Package] {
    match mode {
        Mode::Tests | Mode::TestsAndStock => FOR_TESTS,
        Mode::Program => FOR_PROGRAMS,
    }
}

pub fn fingerprint(mode: Mode) -> String {
    format!("{:?} {TIMERS:?}", packages(mode))
}

pub fn apply(arguments: &mut Vec<String>, mode: Mode) -> Result<()> {
    let Some(package) = packages(mode)
        .iter()
        .find(|package| value_of(arguments, "-p") == Some(package.path))
    else {
        return Ok(());
    };
    // The runtime's atomic package moved in Go 1.23, the release that also reworked timers.
    let imports = std::fs::read_to_string(value_of(arguments, "-importcfg").unwrap_or_default())?;
    let is_old_runtime = package.path == "runtime" && !imports.contains("internal/runtime/atomic=");
    let timers = if package.path == "runtime" && !is_old_runtime {
        TIMERS
    } else {
        &[]
    };
    let patches: Vec<&Patch> = package.patches.iter().chain(timers).collect();
    for patches in patches.chunk_by(|a, b| a.0 == b.0) {
        let name = patches[0].0;
        let at = arguments.iter().position(|word| {
            [name, &name.replace(".go", ".cover.go")]
                .iter()
                .any(|name| Path::new(word).ends_with(name))
        });
        if at.is_none() && package.optional {
            return Ok(());
        }
        let at = at.with_context(|| {
            format!(
                "this version of package {} has no {name} for the recorder to patch",
                package.path
            )
        })?;
        let mut text = std::fs::read_to_string(&arguments[at])?;
        for (_, anchor, edit) in patches {
            patch(&mut text, anchor, edit).with_context(|| {
                format!(
                    "this version of {}/{name} is not one that the recorder knows",
                    package.path
                )
            })?;
        }
        let original = std::path::absolute(&arguments[at])?;
        arguments[at] = write_beside_output(
            arguments,
            name,
            &format!("//line {}:1:1\n{text}", original.display()),
        )?;
    }
    for (index, text) in package.additions.iter().enumerate() {
        let text = text.replace(
            "package serving",
            &format!("package {}", crate::base::paths::file_name(package.path)),
        );
        let text = if is_old_runtime {
            text.replace("internal/runtime/atomic", "runtime/internal/atomic")
        } else {
            text
        };
        arguments.push(write_beside_output(
            arguments,
            &format!("noren_{index}.go"),
            &text,
        )?);
    }
    Ok(())
}

fn patch(text: &mut String, anchor: &str, edit: &Edit) -> Result<()> {
    let places: Vec<usize> = text.match_indices(anchor).map(|found| found.0).collect();
    ensure!(
        places.len() == 1,
        "`{}` occurs {} times",
        anchor.trim(),
        places.len()
    );
    let end = places[0] + anchor.len();
    match edit {
        Before(code) => text.insert_str(places[0], code),
        After(code) => text.insert_str(end, code),
        FirstStatement(code) => text.insert_str(
            end + text[end..]
                .find("{\n")
                .context("the function has no body")?
                + 1,
            code,
        ),
        LastField(field) => text.insert_str(
            end + text[end..].find("\n}").context("the struct has no end")? + 1,
            field,
        ),
    }
    Ok(())
}
