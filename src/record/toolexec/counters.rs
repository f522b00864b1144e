//! Gives counters to each package that can be edited, where Go was not asked to cover it.
//!
//! `-cover` would change what `go test` prints and what a coverprofile holds. And with `-coverpkg`,
//! an edit anywhere empties Go's test cache. Go's build cache does not know which module is the
//! main one, so the choice goes by a package's folder alone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;

use super::arguments::{package, value_of, write_beside_output};
use super::cover::{self, CoverRun, Output};
use super::probes;
use super::probes::ProbeMode;
use crate::base::paths;
use crate::source::is_test_file;
use crate::syntax::package_name;

const UNCOUNTED: &str = include_str!("../../../assets/recorder/uncounted.go");
/// The start of the names of the counters.
const COUNTERS: &str = "goCover_noren";
/// The name that cover is told a package has. To package main it would add an import.
const PACKAGE_NAME: &str = "instrumented";

/// The files of one package that get counters.
pub(super) struct Sources {
    import_path: String,
    files: Vec<Source>,
}

struct Source {
    /// The file's word among the tool's arguments.
    word: String,
    /// The file's path in its package. With an overlay, the text is elsewhere.
    path: PathBuf,
}

/// Whether a package's folder holds code of the user's, and not a copy of a dependency.
pub(super) fn is_editable(folder: &Path, import_path: &str) -> bool {
    let is_below = |variable: &str| {
        std::env::var_os(variable).is_some_and(|top| !top.is_empty() && folder.starts_with(top))
    };
    !is_below("GOMODCACHE") && !folder.ends_with(Path::new("vendor").join(import_path))
}

impl Sources {
    /// The sources among the arguments of the compiler or of cgo. `None` for a package that gets no
    /// counters.
    pub fn among(arguments: &[String]) -> Option<Self> {
        if arguments.iter().any(|word| word == "-std") {
            return None;
        }
        let import_path = package();
        let generated = work_folder(arguments)?;
        let rewrites = value_of(arguments, "-trimpath").unwrap_or_default();
        let rewrites: BTreeMap<&str, &str> = rewrites
            .split(';')
            .filter_map(|rewrite| rewrite.split_once("=>"))
            .collect();
        let mut files = Vec::new();
        let words = arguments.iter().rev();
        for word in words.take_while(|word| word.ends_with(".go")) {
            let path = PathBuf::from(rewrites.get(&**word).copied().unwrap_or(word));
            if !path.starts_with(generated) && !is_test_file(&paths::slashed(&path)) {
                files.push(Source {
                    word: word.clone(),
                    path,
                });
            }
        }
        files.reverse();
        let folder = Path::new(&files.first()?.word).parent()?;
        let is_in_library = std::env::var_os("GOROOT")
            .is_some_and(|root| folder.starts_with(Path::new(&root).join("src")));
        (!is_in_library && is_editable(folder, &import_path)).then_some(Self { import_path, files })
    }

    /// Writes the sources with counters, and gives the compiler's arguments for those. `None` if
    /// cover refuses them, as it does a syntax error.
    pub fn with_counters(
        &self,
        compiler: &Path,
        arguments: &[String],
        probing: ProbeMode,
    ) -> Result<Option<Vec<String>>> {
        let folder = work_folder(arguments).context("the compiler was given no -o")?;
        let Some(mut unit) = self.cover(compiler, &folder.join("noren"), "_noren")? else {
            return Ok(None);
        };
        if probing == ProbeMode::WithProbes {
            unit.add_probes()?;
        }
        let addition = unit.replace_counters()?;
        let mut counted = Vec::from_iter(inlining_flag(arguments)?);
        counted.extend_from_slice(arguments);
        self.replace_in(&mut counted, &unit)?;
        let text = format!("package {}\nimport _ \"unsafe\"\n{addition}", self.name()?);
        counted.push(write_beside_output(arguments, "noren_counters.go", &text)?);
        if probing == ProbeMode::WithProbes {
            probes::allow_generics(&mut counted);
        }
        Ok(Some(counted))
    }

    /// Writes a unit's outputs, and puts each in the place of its source.
    fn replace_in(&self, arguments: &mut [String], unit: &CoverRun) -> Result<()> {
        for (source, output) in self.files.iter().zip(&unit.outputs) {
            output.write()?;
            if let Some(word) = arguments.iter_mut().rfind(|word| **word == source.word) {
                word.clone_from(&output.path);
            }
        }
        Ok(())
    }

    /// The compiler's arguments with one more file, which tells the recorder that the package has
    /// no counters.
    pub fn marked_as_uncounted(&self, arguments: &[String]) -> Result<Vec<String>> {
        let name = self.name()?;
        // The compiler is to complain of the user's own clause, and of no other.
        if name.is_empty() {
            return Ok(arguments.to_vec());
        }
        let text = UNCOUNTED
            .replace("package instrumented", &format!("package {name}"))
            .replace("IMPORT_PATH", &cover::quoted(self.import_path.as_bytes()));
        let mut marked = arguments.to_vec();
        marked.push(write_beside_output(arguments, "noren_uncounted.go", &text)?);
        Ok(marked)
    }

    fn name(&self) -> Result<String> {
        Ok(package_name(&fs::read(&self.files[0].word)?))
    }

    /// Runs Go's cover, which lies beside `tool`. `names` starts the names that noren declares.
    fn cover(&self, tool: &Path, folder: &Path, names: &'static str) -> Result<Option<CoverRun>> {
        let inputs = folder.join("overlaid");
        fs::create_dir_all(&inputs)?;
        let mut list = vec![folder.join("noren-covervars")];
        let mut command = Command::new(tool.with_file_name("cover"));
        command.args(["-mode=set", "-var", COUNTERS, "-pkgcfg"]);
        command.arg(folder.join("pkgcfg"));
        command.arg("-outfilelist").arg(folder.join("outputs"));
        for source in &self.files {
            let name = source.path.file_name().unwrap_or_default();
            list.push(folder.join(name));
            if source.path == Path::new(&source.word) {
                command.arg(&source.word);
            } else {
                // Cover names a file's blocks after the file that it reads.
                fs::copy(&source.word, inputs.join(name))?;
                command.arg(inputs.join(name));
            }
        }
        let config = json!({
            "OutConfig": folder.join("coveragecfg"),
            "PkgPath": self.import_path,
            "PkgName": PACKAGE_NAME,
            "Granularity": "perblock",
            "Local": self.import_path == "command-line-arguments",
        });
        fs::write(folder.join("pkgcfg"), config.to_string())?;
        let list = Vec::from_iter(list.iter().map(|path| path.to_string_lossy()));
        fs::write(folder.join("outputs"), list.join("\n") + "\n")?;
        if !command.output()?.status.success() {
            return Ok(None);
        }

        let mut outputs = Vec::new();
        for (source, path) in self.files.iter().zip(&list[1..]) {
            let mut output = Output::read(path, Some(source.word.as_ref()))?;
            output.point_to_source();
            outputs.push(output);
        }
        let variables = fs::read_to_string(&*list[0])?;
        CoverRun::without_counters_of_go(outputs, &variables, COUNTERS, names).map(Some)
    }
}

/// Gives counters to the files that cgo is about to translate. The compiler never sees their own
/// text.
pub(super) fn add_for_cgo(cgo: &Path, arguments: &mut [String]) -> Result<()> {
    let (Some(sources), Some(folder)) = (Sources::among(arguments), work_folder(arguments)) else {
        return Ok(());
    };
    let Some(mut unit) = sources.cover(cgo, &folder.join("noren-cgo"), "_norenC")? else {
        return Ok(());
    };
    let addition = unit.replace_counters()?;
    unit.outputs[0].text += &addition;
    sources.replace_in(arguments, &unit)
}

/// The folder in which Go keeps what it generates for the package.
fn work_folder(arguments: &[String]) -> Option<&Path> {
    match value_of(arguments, "-objdir") {
        Some(folder) => Some(folder.as_ref()),
        None => Path::new(value_of(arguments, "-o")?).parent(),
    }
}

/// The flag that makes the inliner charge nothing for counters. Under the mode `testmain` the
/// package stays out of Go's own coverage. Package main would need a hook that is not linked.
fn inlining_flag(arguments: &[String]) -> Result<Option<String>> {
    if value_of(arguments, "-p") == Some("main") {
        return Ok(None);
    }
    let config = json!({
        "MetaHash": "0".repeat(32),
        "CounterPrefix": COUNTERS,
        "CounterMode": "testmain",
        "CounterGranularity": "perblock",
    });
    let path = write_beside_output(arguments, "noren_coveragecfg", &config.to_string())?;
    Ok(Some(format!("-coveragecfg={path}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(line: &str) -> Option<String> {
        let arguments = Vec::from_iter(line.split(' ').map(str::to_owned));
        let sources = Sources::among(&arguments)?;
        let paths = sources.files.iter().map(|file| file.path.to_string_lossy());
        Some(Vec::from_iter(paths).join(" "))
    }

    #[test]
    fn tests_and_what_go_generates_get_no_counters() {
        let files = "/m/a.go /m/a_test.go /w/b1/a.cgo1.go /m/b.go";
        let names = names_in(&format!("-o /w/b1/_pkg_.a -pack {files}"));
        assert_eq!(names.unwrap(), "/m/a.go /m/b.go");
        assert_eq!(names_in("-o /w/b1/_pkg_.a -pack /m/a_test.go"), None);
        assert_eq!(names_in("-o /w/b1/_pkg_.a -std -pack /go/fmt/a.go"), None);
    }

    #[test]
    fn a_file_of_an_overlay_goes_by_the_name_that_it_replaces() {
        let rewrites = "-trimpath /o/0.go=>/m/a.go;/o/1.go=>/m/a_test.go;/w/b1=>";
        let names = names_in(&format!("-o /w/b1/_pkg_.a {rewrites} /o/0.go /o/1.go"));
        assert_eq!(names.unwrap(), "/m/a.go");
    }

    #[test]
    fn a_vendored_package_is_not_editable() {
        assert!(!is_editable("/m/vendor/x.org/a".as_ref(), "x.org/a"));
        assert!(is_editable("/vendor/m/a".as_ref(), "x.org/a"));
    }
}
