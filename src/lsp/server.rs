//! All that the server knows, and keeping the editor up to date with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::{Result, ensure};
use lsp_server::{Request, RequestId};
use lsp_types::{
    CodeLensRefreshRequest, Diagnostic, InlayHintRefreshRequest, MessageActionItem, MessageType,
    PublishDiagnosticsNotification, PublishDiagnosticsParams, ShowMessageRequest,
    ShowMessageRequestParams, Uri,
};
use serde_json::Value;

use super::client::Client;
use super::convert::uri_of;
use super::diagnostics;
use super::document::{Document, Documents};
use super::input::Event;
use super::project::OpenProject;
use super::runs::{EditorRun, RunKind};
use super::settings::EditorSettings;
use crate::base::{paths, text};
use crate::model::Level;
use crate::session::Reload;
use crate::session::lanes::Lanes;
use crate::source;
use crate::syntax::SourceText;
use crate::workspace::{LoadOptions, Warning};

/// The answer that starts a first recording.
pub(super) const RECORD: &str = "Record";

/// Gives what to load for the project at a root.
pub type OptionsIn<'a> = &'a dyn Fn(&Path) -> Result<LoadOptions>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerExit {
    ShutDown,
    Abrupt,
}

pub(super) struct Server<'a> {
    options_in: OptionsIn<'a>,
    level: Level,
    wake: Sender<Event>,
    pub client: Client,
    pub settings: EditorSettings,
    /// How the server would end if it exited at this point.
    pub exit: ServerExit,
    /// The open projects, by their root.
    pub projects: BTreeMap<PathBuf, OpenProject>,
    pub documents: Documents,
    /// Requests whose project is still loading.
    pub waiting: Vec<Request>,
    pub run: Option<EditorRun>,
    runs_started: u64,
    /// The roots that the user was asked to record, by the question's id.
    pub questions: BTreeMap<RequestId, PathBuf>,
    /// The messages already shown, and the roots already offered a recording, so that none is
    /// repeated.
    said: BTreeSet<String>,
    /// The diagnostics that were last published, by URI, for the files that have any.
    published: BTreeMap<String, Vec<Diagnostic>>,
    pub needs_publishing: bool,
}

/// The root of the module or workspace around a path.
pub(super) fn root_of(path: &Path) -> Option<PathBuf> {
    Some(source::Project::enclosing(path)?.root)
}

impl<'a> Server<'a> {
    pub fn new(options_in: OptionsIn<'a>, level: Level, wake: Sender<Event>) -> Self {
        Self {
            options_in,
            level,
            wake,
            client: Client::default(),
            settings: EditorSettings::default(),
            exit: ServerExit::Abrupt,
            projects: BTreeMap::new(),
            documents: BTreeMap::new(),
            waiting: Vec::new(),
            run: None,
            runs_started: 0,
            questions: BTreeMap::new(),
            said: BTreeSet::new(),
            published: BTreeMap::new(),
            needs_publishing: false,
        }
    }

    /// Gives the root of the project around a path, and starts to load that if it is new.
    pub fn open_project(&mut self, path: &Path) -> Option<PathBuf> {
        let root = root_of(path)?;
        // Go makes its library and the modules that it downloads read-only, and nobody records those.
        let is_foreign = root.metadata().ok()?.permissions().readonly()
            || root.join("runtime/runtime.go").exists();
        if !is_foreign && !self.projects.contains_key(&root) {
            let wake = self.wake.clone();
            let lanes = Lanes::on_threads(move || drop(wake.send(Event::Wake)));
            let open = || {
                OpenProject::open(
                    (self.options_in)(&root)?,
                    self.settings.for_session(self.level)?,
                    lanes,
                )
            };
            match open() {
                Ok(project) => drop(self.projects.insert(root.clone(), project)),
                Err(error) => self.say_once(MessageType::Error, &format!("{error:#}")),
            }
        }
        self.projects.contains_key(&root).then_some(root)
    }

    pub fn configure(&mut self, given: &Value) {
        let settings = match EditorSettings::of(given) {
            Ok(Some(settings)) => settings,
            Ok(None) => return,
            Err(error) => return self.client.say(MessageType::Error, &format!("{error:#}")),
        };
        let earlier = std::mem::replace(&mut self.settings, settings);
        self.needs_publishing = true;
        if earlier.for_session(self.level).ok() != self.settings.for_session(self.level).ok() {
            for root in std::mem::take(&mut self.projects).into_keys() {
                self.open_project(&root);
            }
            for document in self.documents.values_mut() {
                document.forget();
            }
        }
    }

    pub fn start_run(&mut self, root: &Path, job: RunKind) -> Result<()> {
        ensure!(
            self.run.is_none(),
            "tests are running already; cancel that run first"
        );
        let Some(project) = self.projects.get_mut(root) else {
            return Ok(());
        };
        let mut unsaved = Vec::new();
        for document in self
            .documents
            .values()
            .filter(|document| document.path.starts_with(root))
        {
            let saved = SourceText::new(std::fs::read(&document.path).unwrap_or_default());
            if !saved.lines().eq(document.text.lines()) {
                unsaved.push(paths::from_root(&document.path, root));
            }
        }
        self.runs_started += 1;
        project.live.hold_reports();
        self.run = Some(EditorRun::start(
            job,
            project,
            unsaved,
            self.runs_started,
            &mut self.client,
        ));
        Ok(())
    }

    pub fn follow_workers(&mut self) {
        if let Some(run) = self.run.take_if(|run| run.follow(&self.client))
            && let Some(project) = self.projects.get_mut(&run.root)
        {
            project.live.reload(Reload::AfterRun);
            project.live.release_reports();
        }
        let mut troubles = Vec::new();
        let mut is_new = false;
        for project in self.projects.values_mut() {
            if project.follow() {
                is_new = true;
                let warnings = project.session().loaded().warnings.iter();
                let unreadable = warnings.filter(|warning| !matches!(warning, Warning::Note(_)));
                troubles.extend(unreadable.map(|warning| warning.text().to_owned()));
            }
        }
        for words in troubles {
            self.say_once(MessageType::Warning, &words);
        }
        if is_new {
            self.needs_publishing = true;
            if self.client.supports.code_lens_refresh {
                self.client.ask::<CodeLensRefreshRequest>(());
            }
            if self.client.supports.inlay_hint_refresh {
                self.client.ask::<InlayHintRefreshRequest>(());
            }
        }
    }

    pub fn publish(&mut self) {
        if !std::mem::take(&mut self.needs_publishing) || self.exit == ServerExit::ShutDown {
            return;
        }
        let mut all = BTreeMap::new();
        let mut unrecorded = BTreeSet::new();
        let mut closed = self.closed_files_with_failures();
        for document in self.documents.values_mut().chain(&mut closed) {
            if let Some(project) = root_of(&document.path).and_then(|root| self.projects.get(&root))
            {
                document.update(project);
            }
        }
        for document in self.documents.values().chain(&closed) {
            let Some((root, project)) =
                root_of(&document.path).and_then(|root| self.projects.get_key_value(&root))
            else {
                continue;
            };
            if project.is_loaded() && !project.has_recording() {
                unrecorded.insert(root.clone());
            }
            let found = diagnostics::of(
                project,
                &self.documents,
                document,
                &self.settings.diagnostics,
                self.client.encoding,
            );
            if !found.is_empty() {
                all.insert(document.uri.to_string(), found);
            }
        }
        let uris: BTreeSet<&String> = all.keys().chain(self.published.keys()).collect();
        for uri in uris
            .into_iter()
            .filter(|uri| all.get(*uri) != self.published.get(*uri))
        {
            self.client
                .notify::<PublishDiagnosticsNotification>(PublishDiagnosticsParams {
                    uri: Uri(uri.clone()),
                    version: None,
                    diagnostics: all.get(uri).cloned().unwrap_or_default(),
                });
        }
        self.published = all;
        for root in unrecorded {
            self.offer_to_record(root);
        }
    }

    /// The test files that have a failed test and are not open, so that their failures get
    /// diagnostics too.
    fn closed_files_with_failures(&self) -> Vec<Document> {
        if !self.settings.diagnostics.failures {
            return Vec::new();
        }
        let mut files = BTreeMap::new();
        for project in self.projects.values() {
            let loaded = project.session().loaded();
            for site in loaded
                .coverage
                .all_failures()
                .into_iter()
                .filter_map(|node| loaded.definition(node))
            {
                if let Some(path) = site
                    .origin
                    .on_disk()
                    .filter(|path| !self.documents.contains_key(*path))
                {
                    files.insert(path.to_owned(), site.text.clone());
                }
            }
        }
        let document = |(path, text): (PathBuf, Arc<SourceText>)| {
            let uri = uri_of(&path);
            Document::new(path, uri, text.bytes().to_vec())
        };
        files.into_iter().map(document).collect()
    }

    fn offer_to_record(&mut self, root: PathBuf) {
        if self.run.is_none() && self.said.insert(paths::slashed(&root)) {
            let name = text::printable(&self.projects[&root].session().loaded().title);
            let choice = |title: &str| MessageActionItem {
                title: title.to_owned(),
                ..MessageActionItem::default()
            };
            let id = self.client.ask::<ShowMessageRequest>(ShowMessageRequestParams {
                kind: MessageType::Info,
                message: format!("noren: {name} has no recording. Run all its tests, and record their coverage?"),
                actions: Some(vec![choice(RECORD), choice("Not now")]),
            });
            self.questions.insert(id, root);
        }
    }

    fn say_once(&mut self, kind: MessageType, words: &str) {
        if self.said.insert(words.to_owned()) {
            self.client.say(kind, words);
        }
    }
}
