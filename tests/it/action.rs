//! The scripts of the GitHub Action, with the variables that a runner gives them.

use std::path::Path;

use crate::support::{Folder, NOREN, Ran};

const ACTION: &str = env!("CARGO_MANIFEST_DIR");

/// `runner` has the files that the runner reads afterwards.
fn step(script: &str, project: &Folder, runner: &Folder, inputs: &[(&str, &str)]) -> Ran {
    runner.write("output", "").write("path", "");
    let noren_folder = Path::new(NOREN).parent().unwrap().display();
    let path = format!("{noren_folder}:{}", std::env::var("PATH").unwrap());
    let mut command = project.command("bash", &[&format!("{ACTION}/action/{script}")]);
    command
        .env("PATH", path)
        .env("GITHUB_ACTION_PATH", ACTION)
        .env("GITHUB_OUTPUT", runner.path("output"))
        .env("GITHUB_PATH", runner.path("path"))
        .env("RUNNER_TEMP", runner.root())
        .envs(inputs.iter().copied());
    Ran::of(&mut command)
}

#[test]
#[ignore = "slow: starts go many times"]
fn a_finding_fails_the_step_and_still_gets_its_page() {
    let project = Folder::module();
    let runner = Folder::empty();
    project.tests(&[("TestA", "F(true)")]).commit("first");
    let check = |more: &[(&str, &str)]| {
        let usual = [
            ("ARGUMENTS", "-skip None.*\n./..."),
            ("SINCE", "HEAD"),
            ("ARTIFACT", "coverage"),
        ];
        step("check.sh", &project, &runner, &[&usual, more].concat())
    };
    let page = format!("page={}\n", runner.path("coverage.html").display());
    check(&[]).ok().says("1 passed");
    assert_eq!(runner.read("output"), page);
    check(&[
        ("CHECK_ARGUMENTS", "--min-coverage 99"),
        ("ARTIFACT", ""),
        ("SINCE", ""),
    ])
    .exits(1);
    assert_eq!(runner.read("output"), "");

    project.edit("a.go", "return 0", "return 2");
    check(&[]).exits(1).says("::error file=a.go,line=7");
    assert_eq!(runner.read("output"), page);
    assert!(runner.read("coverage.html").contains("<html"));

    project.edit("a.go", "return 2", "return no");
    check(&[]).exits(125);
    assert_eq!(runner.read("output"), "");
}
