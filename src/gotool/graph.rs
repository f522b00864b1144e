//! Which packages each package's tests are built from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::toolchain::output;
use super::{GoArguments, Toolchain};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Vertex {
    pub import_path: String,
    pub dir: PathBuf,
    pub embed_files: Vec<String>,
    /// It is a dependency, and not of the project.
    pub dep_only: bool,
    standard: bool,
    deps: Vec<String>,
    test_imports: Vec<String>,
    x_test_imports: Vec<String>,
    test_go_files: Vec<String>,
    x_test_go_files: Vec<String>,
}

/// The project's packages, and those of their dependencies that can be edited: vendored or replaced ones.
#[derive(Debug, Default)]
pub struct Graph(pub BTreeMap<String, Vertex>);

impl Vertex {
    pub fn has_tests(&self) -> bool {
        !self.dep_only && self.test_go_files.len() + self.x_test_go_files.len() > 0
    }
}

impl Graph {
    pub fn of(toolchain: &Toolchain, arguments: &GoArguments) -> Result<Self> {
        let fields = "-json=ImportPath,Dir,EmbedFiles,DepOnly,Standard,Deps,TestImports,XTestImports,TestGoFiles,XTestGoFiles";
        let listing = output(
            toolchain
                .go()
                .args(["list", "-e", "-deps", fields])
                .args(arguments.list_flags())
                .arg("--")
                .args(toolchain.project_patterns()),
        )?;
        let vertices = serde_json::Deserializer::from_slice(&listing)
            .into_iter()
            .collect::<Result<Vec<Vertex>, _>>();
        let editable = |vertex: &Vertex| {
            !vertex.standard
                && vertex.dir.is_dir()
                && !(vertex.dep_only && vertex.dir.to_string_lossy().contains("@v"))
        };
        let vertices = vertices
            .context("cannot read the answer of `go list`")?
            .into_iter()
            .filter(editable);
        Ok(Self(
            vertices
                .map(|vertex| (vertex.import_path.clone(), vertex))
                .collect(),
        ))
    }

    /// The packages in a package's test binary, itself among them.
    pub fn linked(&self, package: &str) -> Vec<&Vertex> {
        let Some(own) = self.0.get(package) else {
            return Vec::new();
        };
        let direct = own
            .test_imports
            .iter()
            .chain(&own.x_test_imports)
            .chain([&own.import_path])
            .filter_map(|name| self.0.get(name));
        let names: BTreeSet<&String> = direct
            .flat_map(|vertex| vertex.deps.iter().chain([&vertex.import_path]))
            .collect();
        names
            .into_iter()
            .filter_map(|name| self.0.get(name))
            .collect()
    }
}
