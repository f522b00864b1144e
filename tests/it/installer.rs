//! The install script, on a release in a folder.

use crate::support::{Folder, Ran};

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/release");
const ARCHIVE: &str = "noren-aarch64-apple-darwin.tar.gz";
/// What the script needs, apart from a program for sums.
const TOOLS: &str = "cat cp grep gzip mkdir mktemp mv rm sed tar touch";
const UNAME: &str = "#!/bin/sh\nif [ \"$1\" = -m ]; then echo arm64; else echo Darwin; fi\n";
/// Copies its last argument to the one before.
const CURL: &str = "#!/bin/sh\nshift $(($# - 2))\ncp \"$2\" \"$1\"\n";
/// Stands in for either program, whichever this system has.
const SUM: &str = "#!/bin/sh\nPATH=$USUAL_PATH\nsha256sum 2>/dev/null || shasum -a 256\n";

/// A home folder with a release in it, and in `bin` all the programs that the script can start.
fn system_with(sum_program: &str) -> Folder {
    let folder = Folder::empty();
    folder
        .write("noren-aarch64-apple-darwin/noren", "the binary")
        .write("bin/uname", UNAME)
        .write("bin/curl", CURL)
        .write(&format!("bin/{sum_program}"), SUM);
    let set_up = format!(
        "chmod +x bin/* && for tool in {TOOLS}; do ln -s \"$(command -v $tool)\" bin; done && \
         tar -czf {ARCHIVE} noren-*-darwin && \
         USUAL_PATH=$PATH bin/{sum_program} <{ARCHIVE} >{ARCHIVE}.sha256 && \
         sh '{RELEASE}/make-installer.sh' ."
    );
    folder.run("sh", &["-c", &set_up]).ok();
    folder
}

fn install(folder: &Folder) -> Ran {
    let mut command = folder.command("/bin/sh", &["noren-installer.sh"]);
    command
        .env_clear()
        .env("USUAL_PATH", std::env::var_os("PATH").unwrap())
        .env("PATH", folder.path("bin"))
        .env("HOME", folder.root())
        .env("NOREN_INSTALL_DIR", folder.path("it's $here"))
        .env("NOREN_DOWNLOAD_URL", folder.root());
    Ran::of(&mut command)
}

#[test]
fn either_program_checks_the_archive() {
    for program in ["sha256sum", "shasum"] {
        let folder = system_with(program);
        install(&folder).ok();
        assert_eq!(folder.read("it's $here/noren"), "the binary");

        let folder = system_with(program);
        folder.write(ARCHIVE, "other bytes");
        install(&folder).exits(1).says("does not have the sum");
        assert!(!folder.path("it's $here").exists());
    }
}

#[test]
fn nothing_is_installed_unchecked() {
    let folder = system_with("neither");
    install(&folder)
        .exits(1)
        .says("install sha256sum or shasum");
    assert!(!folder.path("it's $here").exists());

    let folder = system_with("shasum");
    folder.write(&format!("{ARCHIVE}.sha256"), "");
    install(&folder).exits(1);
    assert!(!folder.path("it's $here").exists());
}

#[test]
fn the_folder_is_put_on_the_path_once() {
    let folder = system_with("sha256sum");
    install(&folder).ok();
    install(&folder).ok();
    let path = folder.run("sh", &["-c", "PATH=/bin; . ./.profile; echo \"$PATH\""]);
    assert_eq!(
        path.out.trim(),
        format!("{}:/bin", folder.path("it's $here").display())
    );
    assert!(!folder.read("noren-installer.sh").contains("@RELEASE@"));
}
