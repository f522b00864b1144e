//! git works wherever noren is called from, and its index is left alone.

use super::Site;
use crate::support::{Folder, SOURCE};

const VERDICT: &str = "1 of 1 changed line covered, 0 new tests";

/// The module is `backend/`, and has a line that no test runs.
fn committed() -> Site {
    let folder = Folder::module();
    folder.tests(&[("TestA", "F(true)")]);
    let site = Site::new(folder);
    site.shell("mkdir -p main/backend; mv *.go go.mod main/backend; cd main; git init -q; git add -A; git commit -qm start; git tag start").ok();
    site.folder
        .write("edited.go", SOURCE.replace("return 1", "return 2"));
    site
}

#[test]
fn a_hook_gets_the_same_answer_as_a_person() {
    let commits = [
        "cd main; edit; git add -A; git commit -m x",
        "cd main; edit; git commit -am x",
        "cd main/backend; cp ../../edited.go a.go; git commit -m x a.go",
        "git -C main worktree add -q ../linked; cd linked; edit; git commit -am x",
        "cd main; edit; git --git-dir=.git --work-tree=. commit -am x",
        "git clone -q --separate-git-dir store main apart; cp main/.git/hooks/pre-commit store/hooks; cd apart; edit; git commit -am x",
    ];
    for commit in commits {
        let site = committed();
        site.folder.write(
            "main/.git/hooks/pre-commit",
            "#!/bin/sh\ncd backend && $NOREN run && $NOREN check --since start\n",
        );
        let script = format!(
            "edit() {{ cp ../edited.go backend/a.go; }}; chmod +x main/.git/hooks/pre-commit; {commit}"
        );
        site.shell(&script).ok().says(VERDICT);
    }
}

#[test]
fn a_repository_that_only_the_environment_names_is_found() {
    let mut site = committed();
    site.shell("mv main/.git store; cp edited.go main/backend/a.go")
        .ok();
    site.current = "main/backend";
    site.environment = vec![("GIT_DIR", "../../store"), ("GIT_WORK_TREE", "$TOP/main")];
    site.noren("run").ok();
    site.noren("check --since start").ok().says(VERDICT);
}

#[test]
fn nothing_in_the_repository_is_written() {
    let mut site = committed();
    site.current = "main/backend";
    site.folder.write(
        "main/backend/cmd/main.go",
        "package main\n\nfunc main() {}\n",
    );
    site.shell("cd main; git add -A; git commit -qm program; git update-index --assume-unchanged backend/a.go; touch -t 200101010000 backend/*").ok();
    let state = || {
        site.shell("find main/.git -type f | sort | xargs cksum")
            .ok()
            .out
    };
    let before = state();
    for line in [
        "run",
        "check --since HEAD",
        "impact --since HEAD --run",
        "redundant --since HEAD",
        "pairs",
    ] {
        site.noren(line).ok();
        assert_eq!(state(), before, "{line}");
    }
}
