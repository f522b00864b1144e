//! Keeps a session up to date: watches, loads again, and prepares the next session on a worker.
//!
//! There is at most one load and one preparation under way, and each session is made from the one
//! before it. So sessions arrive in order, and a stream of changes cannot starve them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::lanes::{Lane, Lanes, Mailbox};
use super::state::{Session, Settings};
use crate::analysis::Delta;
use crate::base::paths;
use crate::gotool::Downloads;
use crate::model::Level;
use crate::store::{DropsAndPins, mutants};
use crate::workspace::{Changes, Generated, Loaded, Loader, SearchScope, Warning, Watcher};

const LOAD: Lane = Lane::named("load");
const PREPARE: Lane = Lane::named("prepare");

/// The wait before an unreadable report is read again, as it may have been half written.
const RETRY_DELAY: Duration = Duration::from_millis(150);

pub struct Live {
    lanes: Lanes,
    mailbox: Mailbox<WorkerMessage>,
    scope: SearchScope,
    /// The file watcher, which is kept here because dropping it stops it.
    watcher: Option<Watcher>,
    is_polling: bool,
    /// Whether changed reports wait, as a task is writing them. A load of only some of them would
    /// show false losses.
    is_holding: bool,
    /// The loader. `None` while a worker has it for a load.
    loader: Option<Loader>,
    /// What the next load is to do, if one is wanted.
    reloads: Vec<Reload>,
    last_ticket: LoadId,
    percent: u8,
    /// What the next session is made of.
    recipe: SessionInputs,
    preparation: Preparation,
    session: Session,
    /// The ticket of the load that `session` was made from.
    reached: LoadId,
}

/// What a load does besides reading what has changed.
pub enum Reload {
    Plain,
    /// Reads these again, even if their size and time are as before.
    Written(Vec<PathBuf>),
    /// Takes in the project's own recordings, whatever inputs were named.
    AfterRun,
    /// Brings back the tests that a partial rerun left out.
    KeepLeftOut,
    Generated(Generated),
}

/// The number of one request to load. See [`Live::has_reached`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadId {
    number: u64,
}

pub enum LiveUpdate {
    Files {
        /// The Go files that were written.
        written: Vec<PathBuf>,
        /// The files among `written` that are new.
        created: Vec<PathBuf>,
        /// The load that will have their new text.
        load: LoadId,
        /// Why watching gave way to polling, the one time that it does.
        polling: Option<String>,
    },
    Session {
        /// The new session, prepared so that no part of it takes time.
        session: Box<Session>,
        /// The difference from the session before. It is empty unless they are of two loads that
        /// compare.
        delta: Delta,
    },
}

enum WorkerMessage {
    Watching(Watcher),
    Changes(Changes),
    Percent(u8),
    Loaded { loader: Box<Loader>, load: Load },
    Prepared(Box<Prepared>),
}

#[derive(Clone)]
struct Load {
    loaded: Arc<Loaded>,
    ticket: LoadId,
}

#[derive(Clone)]
struct SessionInputs {
    /// The latest load. `None` until the first has ended.
    load: Option<Load>,
    settings: Settings,
    choices: Arc<DropsAndPins>,
    evidence_is_stale: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Preparation {
    Idle,
    Running,
    /// A preparation is running, and the recipe has changed since it started, so another must
    /// follow.
    Overtaken,
}

struct Prepared {
    session: Session,
    delta: Delta,
    ticket: LoadId,
}

impl Live {
    /// Starts with an empty session, until [`Self::watch`] or [`Self::reload`] has led to another.
    pub fn new(
        loader: Loader,
        settings: Settings,
        choices: Arc<DropsAndPins>,
        lanes: &Lanes,
    ) -> Self {
        let nothing = Loaded {
            root: loader.scope.root.clone(),
            ..Loaded::default()
        };
        let without_diff = Settings {
            since: None,
            ..settings.clone()
        };
        Self {
            lanes: lanes.clone(),
            mailbox: Mailbox::default(),
            scope: loader.scope.clone(),
            watcher: None,
            is_polling: false,
            is_holding: false,
            loader: Some(loader),
            reloads: Vec::new(),
            last_ticket: LoadId::default(),
            percent: 0,
            session: Session::new(Arc::new(nothing), without_diff).with_choices(choices.clone()),
            recipe: SessionInputs {
                load: None,
                settings,
                choices,
                evidence_is_stale: false,
            },
            preparation: Preparation::Idle,
            reached: LoadId::default(),
        }
    }

    /// Starts the watcher off this thread, as it walks the whole tree. The first load follows it,
    /// and so misses nothing.
    pub fn watch(&self) {
        let scope = self.scope.clone();
        let report = self.reporter();
        let address = self.mailbox.address(&self.lanes);
        std::thread::spawn(move || {
            address.send(WorkerMessage::Watching(Watcher::start(scope, report)))
        });
    }

    /// A function with which any thread can report files that have changed.
    pub fn reporter(&self) -> impl Fn(Changes) + Send + use<> {
        let address = self.mailbox.address(&self.lanes);
        move |changes| address.send(WorkerMessage::Changes(changes))
    }

    /// The newest session.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The level that was last asked for, which the session may not have yet.
    pub fn level(&self) -> Level {
        self.recipe.settings.level
    }

    pub fn is_loading(&self) -> bool {
        self.loader.is_none()
    }

    /// The percentage of the running load that has been read.
    pub fn percent(&self) -> u8 {
        self.percent
    }

    pub fn is_polling(&self) -> bool {
        self.is_polling
    }

    /// Whether the session is of a load that began after the ticket was asked for.
    pub fn has_reached(&self, ticket: LoadId) -> bool {
        self.reached >= ticket
    }

    pub fn set_level(&mut self, level: Level) {
        self.recipe.settings.level = level;
        self.prepare();
    }

    pub fn allow_downloads(&mut self) {
        self.recipe.settings.downloads = Downloads::Allowed;
        self.prepare();
    }

    pub fn set_choices(&mut self, choices: &Arc<DropsAndPins>) {
        if !Arc::ptr_eq(choices, &self.recipe.choices) {
            self.recipe.choices = choices.clone();
            self.prepare();
        }
    }

    /// Has the next session read the stored evidence again, as after altered code has run.
    pub fn read_evidence_again(&mut self) {
        self.recipe.evidence_is_stale = true;
        self.prepare();
    }

    /// Holds back changed reports until they are released, or another load is asked for.
    pub fn hold_reports(&mut self) {
        self.is_holding = true;
    }

    pub fn release_reports(&mut self) {
        self.is_holding = false;
        if !self.reloads.is_empty() {
            self.start_load();
        }
    }

    /// Loads now, or as soon as the load under way ends.
    pub fn reload(&mut self, reload: Reload) -> LoadId {
        self.reloads.push(reload);
        self.last_ticket.number += 1;
        self.start_load();
        self.last_ticket
    }

    /// Handles what the workers have sent, and gives the next news. After a wake-up, call it until
    /// it gives `None`.
    pub fn receive(&mut self) -> Option<LiveUpdate> {
        loop {
            match self.mailbox.take()? {
                WorkerMessage::Watching(watcher) => {
                    self.watcher = Some(watcher);
                    self.reload(Reload::Plain);
                }
                WorkerMessage::Percent(percent) => self.percent = self.percent.max(percent),
                WorkerMessage::Loaded { loader, load } => self.finish_load(*loader, load),
                WorkerMessage::Changes(changes) => return Some(self.follow(changes)),
                WorkerMessage::Prepared(prepared) => return Some(self.adopt(*prepared)),
            }
        }
    }

    fn follow(&mut self, changes: Changes) -> LiveUpdate {
        self.is_polling |= changes.polling.is_some();
        let evidence = mutants::files(&self.scope.root).map(|file| paths::absolute(&file));
        let is_only_evidence = changes.sources.is_empty()
            && !changes.inputs.is_empty()
            && changes.inputs.iter().all(|file| evidence.contains(file));
        if is_only_evidence {
            self.read_evidence_again();
        } else if self.is_holding && changes.sources.is_empty() {
            self.reloads.push(Reload::Written(changes.inputs));
        } else {
            self.reload(Reload::Written(changes.inputs));
        }
        LiveUpdate::Files {
            written: changes.sources,
            created: changes.created,
            load: self.last_ticket,
            polling: changes.polling,
        }
    }

    fn start_load(&mut self) {
        let Some(mut loader) = self.loader.take() else {
            return;
        };
        let reloads = std::mem::take(&mut self.reloads);
        let ticket = self.last_ticket;
        let earlier = self.recipe.load.as_ref();
        let known = earlier.map(|load| load.loaded.warnings.clone());
        let address = self.mailbox.address(&self.lanes);
        self.percent = 0;
        self.lanes.start(LOAD, move || {
            for reload in reloads {
                reload.apply(&mut loader);
            }
            let tell = |percent| address.send(WorkerMessage::Percent(percent));
            let loaded = Arc::new(load_with_retry(&mut loader, known.as_deref(), &tell));
            address.send(WorkerMessage::Loaded {
                loader: Box::new(loader),
                load: Load { loaded, ticket },
            });
        });
    }

    fn finish_load(&mut self, loader: Loader, load: Load) {
        self.loader = Some(loader);
        let earlier = self.recipe.load.replace(load);
        self.lanes.free(earlier);
        self.prepare();
        if !self.reloads.is_empty() {
            self.start_load();
        }
    }

    fn prepare(&mut self) {
        if self.preparation != Preparation::Idle {
            self.preparation = Preparation::Overtaken;
            return;
        }
        let Some(load) = self.recipe.load.clone() else {
            return;
        };
        let recipe = self.recipe.clone();
        let earlier = self.session.clone();
        let address = self.mailbox.address(&self.lanes);
        self.recipe.evidence_is_stale = false;
        self.preparation = Preparation::Running;
        self.lanes.start(PREPARE, move || {
            let session = recipe.successor_of(&earlier, load.loaded);
            session.prepare();
            address.send(WorkerMessage::Prepared(Box::new(Prepared {
                delta: delta_between(&earlier, &session),
                session,
                ticket: load.ticket,
            })));
        });
    }

    fn adopt(&mut self, prepared: Prepared) -> LiveUpdate {
        let earlier = std::mem::replace(&mut self.session, prepared.session);
        self.lanes.free(earlier);
        self.reached = prepared.ticket;
        if std::mem::replace(&mut self.preparation, Preparation::Idle) == Preparation::Overtaken {
            self.prepare();
        }
        LiveUpdate::Session {
            session: Box::new(self.session.clone()),
            delta: prepared.delta,
        }
    }
}

impl Reload {
    fn apply(self, loader: &mut Loader) {
        match self {
            Self::Plain => {}
            Self::Written(paths) => loader.invalidate(&paths),
            Self::AfterRun => loader.include_store(),
            Self::KeepLeftOut => loader.keep_left_out(),
            Self::Generated(generated) => loader.set_generated(generated),
        }
    }
}

impl SessionInputs {
    fn successor_of(self, earlier: &Session, loaded: Arc<Loaded>) -> Session {
        let mut session = earlier
            .successor(loaded, self.settings)
            .with_choices(self.choices);
        if self.evidence_is_stale {
            session = session.with_evidence_read_again();
        }
        session
    }
}

/// Loads, and tries once more if a report is newly unreadable. `known` has the last load's
/// warnings, and is `None` for the first.
fn load_with_retry(
    loader: &mut Loader,
    known: Option<&[Warning]>,
    tell: &(dyn Fn(u8) + Sync),
) -> Loaded {
    let first = loader.load_telling(tell);
    let Some(known) = known else {
        return first;
    };
    let is_new =
        |warning: &Warning| !matches!(warning, Warning::Note(_)) && !known.contains(warning);
    if !first.warnings.iter().any(is_new) {
        return first;
    }
    std::thread::sleep(RETRY_DELAY);
    let mut second = loader.load();
    second.parsed += first.parsed;
    second
}

fn delta_between(earlier: &Session, later: &Session) -> Delta {
    let before = earlier.loaded();
    let after = later.loaded();
    let is_comparable = !Arc::ptr_eq(before, after)
        && before.counted
        && before.generated_hidden.is_some() == after.generated_hidden.is_some()
        && earlier.settings().level == later.settings().level;
    if is_comparable {
        Delta::between(earlier.analysis(), later.analysis())
    } else {
        Delta::default()
    }
}
