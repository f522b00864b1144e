//! Edits to a few files of Go's library, of gRPC and of test frameworks, made as they are compiled.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::arguments::{value_of, write_beside_output};
use crate::base::paths;
use crate::gotool::frameworks;
use crate::gotool::patch::PatchEdit::{self, After, Before, FirstStatement, LastField, Rename};
use crate::gotool::patch::{Patch, PatchedPackage};
use crate::gotool::toolexec::Mode;

const RUNTIME: &str = include_str!("../../../assets/recorder/runtime.go");
const TRACING: &str = include_str!("../../../assets/recorder/runtime_traces.go");
pub(super) const SEEN: &str = include_str!("../../../assets/recorder/seen.go");

const GOROUTINES: &[Patch] = &[
    Patch {
        file: "runtime2.go",
        anchor: "\ntype g struct {",
        edit: LastField("noren, norenOnces uint32; norenTracing norenTracing"),
    },
    Patch {
        file: "proc.go",
        anchor: "newg.startpc = fn.fn",
        edit: After("; norenInherit(newg, callergp)"),
    },
    Patch {
        file: "proc.go",
        anchor: "\nfunc reentersyscall(",
        edit: FirstStatement("getg().norenTracing.effects |= norenChangesWorld;"),
    },
];

/// The patches that let a `time.AfterFunc` callback inherit the scope that set the timer, from Go
/// 1.23 on.
const TIMERS: &[Patch] = &[
    Patch {
        file: "time.go",
        anchor: "\ntype timer struct {",
        edit: LastField("noren uint32"),
    },
    Patch {
        file: "time.go",
        anchor: "\n\tt.period = period",
        edit: After("; t.noren = getg().noren"),
    },
    Patch {
        file: "time.go",
        anchor: "\n\targ := t.arg",
        edit: After("; norenOwner := t.noren"),
    },
    Patch {
        file: "time.go",
        anchor: "f(arg, seq, delay)\n",
        edit: Before("norenOwner = norenEnter(norenOwner); "),
    },
    Patch {
        file: "time.go",
        anchor: "; f(arg, seq, delay)",
        edit: After("; norenEnter(norenOwner)"),
    },
];

/// The patch that silences Go's warning of a missing `GOCOVERDIR`. A test may start its own binary
/// and compare what that prints.
const WITHOUT_WARNING: Patch = Patch {
    file: "emit.go",
    anchor: "func emitMetaData(",
    edit: FirstStatement("if os.Getenv(\"GOCOVERDIR\") == \"\" { return };"),
};
const WITHOUT_FIGURE: Patch = Patch {
    file: "testing.go",
    anchor: "coverReport()",
    edit: Before("if *gocoverdir == \"\" && *coverProfile == \"\" { return }; "),
};
const NOTES_FILE: PatchEdit = After("norenOpens(name);");

const FOR_TESTS: &[PatchedPackage] = &[
    PatchedPackage {
        path: "runtime",
        patches: GOROUTINES,
        additions: &[
            RUNTIME,
            TRACING,
            include_str!("../../../assets/recorder/runtime_tests.go"),
            include_str!("../../../assets/recorder/runtime_facts.go"),
            include_str!("../../../assets/recorder/runtime_variables.go"),
            SEEN,
        ],
        optional: false,
    },
    PatchedPackage {
        path: "testing",
        patches: &[
            Patch {
                file: "testing.go",
                anchor: "\ntype common struct {",
                edit: LastField("noren norenTest"),
            },
            Patch {
                file: "testing.go",
                anchor: "func tRunner(t *T, fn func(t *T)) {",
                edit: After("t.norenBegin();"),
            },
            Patch {
                file: "testing.go",
                anchor: "func (t *T) report() {",
                edit: After("t.norenReport();"),
            },
            Patch {
                file: "testing.go",
                anchor: "func (t *T) Parallel() {",
                edit: After("t.noren.goParallel();"),
            },
            Patch {
                file: "testing.go",
                anchor: "func (c *common) Fail() {",
                edit: After("norenSetFailed(c.noren.scope);"),
            },
            Patch {
                file: "testing.go",
                anchor: "func (c *common) Name() string {",
                edit: After("norenNoteName();"),
            },
            WITHOUT_FIGURE,
            Patch {
                file: "fuzz.go",
                anchor: "func fRunner(f *F, fn func(*F)) {",
                edit: After("f.norenBegin();"),
            },
            Patch {
                file: "fuzz.go",
                anchor: "func (f *F) report() {",
                edit: After("f.norenReport();"),
            },
            Patch {
                file: "run_example.go",
                anchor: "func runExample(eg InternalExample) (ok bool) {",
                edit: After("defer norenExample(eg.Name, &ok)();"),
            },
        ],
        additions: &[
            include_str!("../../../assets/recorder/testing.go"),
            include_str!("../../../assets/recorder/testing_cases.go"),
        ],
        optional: false,
    },
    PatchedPackage {
        path: "syscall",
        patches: &[Patch {
            file: "exec_unix.go",
            anchor: "func forkExec(",
            edit: Rename("func norenForkExec("),
        }],
        additions: &[include_str!("../../../assets/recorder/syscall.go")],
        optional: false,
    },
    PatchedPackage {
        path: "sync",
        patches: &[Patch {
            file: "once.go",
            anchor: "func (o *Once) doSlow(",
            edit: FirstStatement("norenCountOnces(1); defer norenCountOnces(-1);"),
        }],
        additions: &[include_str!("../../../assets/recorder/sync.go")],
        optional: false,
    },
    PatchedPackage {
        path: "internal/testlog",
        patches: &[
            Patch {
                file: "log.go",
                anchor: "func Open(name string) {",
                edit: NOTES_FILE,
            },
            Patch {
                file: "log.go",
                anchor: "func Stat(name string) {",
                edit: NOTES_FILE,
            },
        ],
        additions: &[include_str!("../../../assets/recorder/testlog.go")],
        optional: false,
    },
    // The code that writes Go's own counters moved in 1.23.
    PatchedPackage {
        path: "internal/coverage/cfile",
        patches: &[WITHOUT_WARNING],
        additions: &[],
        optional: true,
    },
    PatchedPackage {
        path: "runtime/coverage",
        patches: &[WITHOUT_WARNING],
        additions: &[],
        optional: true,
    },
];

const SERVE: &str = include_str!("../../../assets/recorder/server/serve.go");
const SERVE_HTTP: PatchEdit =
    FirstStatement("defer norenEnter(norenServe(req.Header.Get(norenFieldName())));");

const FOR_PROGRAMS: &[PatchedPackage] = &[
    PatchedPackage {
        path: "runtime",
        patches: GOROUTINES,
        additions: &[
            RUNTIME,
            TRACING,
            include_str!("../../../assets/recorder/server/runtime.go"),
        ],
        optional: false,
    },
    PatchedPackage {
        path: "syscall",
        patches: &[],
        additions: &[include_str!("../../../assets/recorder/server/syscall.go")],
        optional: false,
    },
    // HTTP/2 comes through here too, except in servers that x/net runs by itself, such as h2c.
    PatchedPackage {
        path: "net/http",
        patches: &[Patch {
            file: "server.go",
            anchor: "func (sh serverHandler) ServeHTTP(",
            edit: SERVE_HTTP,
        }],
        additions: &[SERVE],
        optional: false,
    },
    PatchedPackage {
        path: "golang.org/x/net/http2",
        patches: &[Patch {
            file: "server.go",
            anchor: "func (sc *serverConn) runHandler(",
            edit: SERVE_HTTP,
        }],
        additions: &[SERVE],
        optional: true,
    },
    PatchedPackage {
        path: "google.golang.org/grpc",
        patches: &[Patch {
            file: "server.go",
            anchor: "func (s *Server) handleStream(",
            edit: FirstStatement("defer norenEnter(norenServe(norenNameIn(stream.Context())));"),
        }],
        additions: &[
            SERVE,
            include_str!("../../../assets/recorder/server/grpc.go"),
        ],
        optional: false,
    },
    // Go's own counters are written only where GOCOVERDIR is set. The code moved in 1.23.
    PatchedPackage {
        path: "internal/coverage/cfile",
        patches: &[WITHOUT_WARNING],
        additions: &[],
        optional: true,
    },
    PatchedPackage {
        path: "runtime/coverage",
        patches: &[WITHOUT_WARNING],
        additions: &[],
        optional: true,
    },
];

fn packages(mode: Mode) -> &'static [PatchedPackage] {
    match mode {
        Mode::Tests => FOR_TESTS,
        Mode::Program => FOR_PROGRAMS,
    }
}

pub fn fingerprint(mode: Mode) -> String {
    let hooks: Vec<&PatchedPackage> = hooks(mode).collect();
    format!("{:?} {TIMERS:?} {hooks:?}", packages(mode))
}

fn hooks(mode: Mode) -> impl Iterator<Item = &'static PatchedPackage> {
    let hooked = match mode {
        Mode::Tests => frameworks::ALL,
        Mode::Program => &[],
    };
    hooked.iter().flat_map(|framework| framework.hooks)
}

pub fn apply(arguments: &mut Vec<String>, mode: Mode) -> Result<()> {
    let compiled = value_of(arguments, "-p");
    match packages(mode)
        .iter()
        .find(|package| compiled == Some(package.path))
    {
        Some(package) => patch(package, arguments),
        None => Ok(()),
    }
}

/// The compiler's arguments with a framework's hook. `None` for other packages, and if it does not fit.
pub fn with_hook(arguments: &[String], mode: Mode) -> Option<Vec<String>> {
    let compiled = value_of(arguments, "-p")?;
    let package = hooks(mode).find(|package| package.path == compiled)?;
    let mut hooked = arguments.to_vec();
    patch(package, &mut hooked).ok()?;
    Some(hooked)
}

fn patch(package: &PatchedPackage, arguments: &mut Vec<String>) -> Result<()> {
    // The runtime's atomic package moved in Go 1.23, the release that also reworked timers.
    let imports = std::fs::read_to_string(value_of(arguments, "-importcfg").unwrap_or_default())?;
    let is_runtime = package.path == "runtime";
    let is_old_runtime = is_runtime && !imports.contains("internal/runtime/atomic=");
    let mut patches: Vec<&Patch> = package.patches.iter().collect();
    if is_runtime && !is_old_runtime {
        patches.extend(TIMERS);
    }

    for of_file in patches.chunk_by(|a, b| a.file == b.file) {
        let name = of_file[0].file;
        match position_of(name, arguments) {
            Some(at) => arguments[at] = patched_copy(package, of_file, &arguments[at], arguments)?,
            None if package.optional => return Ok(()),
            None => bail!(
                "this version of package {} has no {name} for the recorder to patch",
                package.path
            ),
        }
    }

    // gocheck's path ends in `check.v1`.
    let name = paths::file_name(package.path).trim_end_matches(".v1");
    for (index, addition) in package.additions.iter().enumerate() {
        let mut text = addition.replace("package patched", &format!("package {name}"));
        if is_old_runtime {
            text = text.replace("internal/runtime/atomic", "runtime/internal/atomic");
        }
        arguments.push(write_beside_output(
            arguments,
            &format!("noren_{index}.go"),
            &text,
        )?);
    }
    Ok(())
}

/// The index of a file among the compiler's arguments. It has another name once cover has been
/// through it.
fn position_of(name: &str, arguments: &[String]) -> Option<usize> {
    let covered = name.replace(".go", ".cover.go");
    arguments
        .iter()
        .map(Path::new)
        .position(|path| path.ends_with(name) || path.ends_with(&covered))
}

fn patched_copy(
    package: &PatchedPackage,
    patches: &[&Patch],
    path: &str,
    arguments: &[String],
) -> Result<String> {
    let name = patches[0].file;
    let mut text = std::fs::read_to_string(path)?;
    for patch in patches {
        patch.apply(&mut text).with_context(|| {
            format!(
                "this version of {}/{name} is not one that the recorder knows",
                package.path
            )
        })?;
    }
    let original = std::path::absolute(path)?;
    write_beside_output(
        arguments,
        name,
        &format!("//line {}:1:1\n{text}", original.display()),
    )
}
