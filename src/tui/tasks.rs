//! Work that starts `go`, in the background: one task at a time, with progress and a way to cancel.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::Result;

use super::messages;
use super::theme::Role;
use super::watching::Watch;
use super::widgets::StyledText;
use crate::base::observer::{Observer, Progress};
use crate::query::checks::{CheckQuestion, CheckedLines};
use crate::query::deletion::{self, Deletion};
use crate::query::mutants::MutantFilter;
use crate::query::prune::{Grade, TestsToDelete};
use crate::query::scope::Scope;
use crate::query::smallest_suite::PlanRequest;
use crate::session::lanes::{Lane, Lanes, Mailbox};
use crate::session::{LoadId, Session};
use crate::task::checks::{NextQuestion, answer_questions};
use crate::task::delete::{self, Applied};
use crate::task::mutate::{MutateRequest, mutate};
use crate::task::prune::{PruneRequest, prune};
use crate::task::rerun::Rerun;
use crate::task::run::RunOutcome;
use crate::task::saves::Tests;
use crate::task::verify::{VerifyRequest, verify};
use crate::task::watch::{self, SavedFiles};
use crate::task::{self, SandboxLimits};

const GO: Lane = Lane::named("go");

/// How long quitting waits for a task's processes to end.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Tasks {
    running: Option<RunningTask>,
    /// The task that answered who checks some code. It keeps its builds for the next question.
    waiting: Option<RunningTask>,
    pub watch: Option<Watch>,
    /// The limits and the confinement for tests that run on altered code.
    pub limits: SandboxLimits,
    /// Whether the user has agreed to run altered code, since the explorer started.
    pub may_alter_code: bool,
    /// Whether the last run did not pass: it failed, or noren could not tell.
    pub has_trouble: bool,
    /// A run to report once the load that follows it is on screen.
    pub unreported: Option<Unreported>,
    /// The task to start once the last run is reported.
    pub follow_up: Option<Task>,
}

pub enum Task {
    Rerun(Rerun),
    /// Records all tests with their facts. `CompareCalls` follows once that is loaded.
    RecordFacts,
    CompareCalls,
    AfterSaving(SavedFiles),
    Alter(AlteringTask),
    Preview(TestsToDelete),
    Delete(Arc<Deletion>),
    UndoDeletion,
}

/// The tasks that run altered code.
#[derive(Clone)]
pub enum AlteringTask {
    Verify(PlanRequest),
    VerifyAdvice(TestsToDelete),
    Mutate,
    /// The question has the ids of the session that it was asked in.
    WhoChecks {
        session: Box<Session>,
        question: CheckQuestion,
    },
}

/// What a task's worker reports. No event holds an id without its session, as that may have been
/// replaced meanwhile.
pub enum TaskEvent {
    Status(String),
    Notice(String),
    Ran(Box<RunOutcome>),
    NothingAffected,
    /// What came of comparing the calls, in words.
    Compared(StyledText),
    /// What came of running altered code, in words.
    Altered(StyledText),
    /// The answer to who checks some code. The task then waits for the next question.
    Checked(CheckedLines),
    Previewed(Arc<Deletion>),
    Deleted {
        deletion: Arc<Deletion>,
        applied: Applied,
    },
    /// What was put back, in words.
    Undone(String),
    /// The task could not begin.
    Refused(anyhow::Error),
}

pub struct Unreported {
    pub outcome: RunOutcome,
    pub load: LoadId,
}

/// The task under way. Dropping it, as quitting does, stops its processes first.
struct RunningTask {
    status: String,
    follows_saving: bool,
    records: bool,
    cancel: Arc<AtomicBool>,
    session: Session,
    /// The way to send further questions of who checks some code. Closing it ends a waiting task.
    questions: Option<mpsc::Sender<CheckQuestion>>,
    /// A channel that closes when the task has ended.
    ended: mpsc::Receiver<()>,
    events: Mailbox<TaskEvent>,
}

impl Tasks {
    pub fn is_watching(&self) -> bool {
        self.watch.is_some()
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn is_recording(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.records)
    }

    /// What the task under way is doing.
    pub fn status(&self) -> Option<&str> {
        self.running.as_ref().map(|running| running.status.as_str())
    }

    /// Cancels the running task, and says whether there was one that was not cancelled yet.
    pub fn cancel(&self) -> bool {
        let Some(running) = &self.running else {
            return false;
        };
        !running.cancel.swap(true, Ordering::Relaxed)
    }

    pub fn note_written(&mut self, written: Vec<PathBuf>, created: &[PathBuf], load: LoadId) {
        let tests = if self.is_running() {
            Tests::Running
        } else {
            Tests::Idle
        };
        if let Some(watch) = &mut self.watch {
            watch.note_written(written, created, tests, load);
        }
    }

    /// Reruns what the saved files affect. A run for an earlier save gives way, and other tasks do not.
    pub fn rerun_saved(&mut self, session: &Session, lanes: &Lanes) {
        let Some(watch) = self.watch.as_mut().filter(|watch| watch.is_due()) else {
            return;
        };
        match &self.running {
            Some(running) if running.follows_saving => {
                running.cancel.store(true, Ordering::Relaxed)
            }
            Some(_) => {}
            None => {
                let saving = watch.start_run();
                self.start(Task::AfterSaving(saving), session, lanes);
            }
        }
    }

    /// Starts a task on a worker. No other task may be running.
    pub fn start(&mut self, task: Task, session: &Session, lanes: &Lanes) {
        self.follow_up = matches!(task, Task::RecordFacts).then_some(Task::CompareCalls);
        let mut session = session.clone();
        if let Task::Alter(AlteringTask::WhoChecks {
            session: asked_in,
            question,
        }) = &task
        {
            self.running = self
                .waiting
                .take_if(|waiting| waiting.takes(asked_in, question));
            if self.is_running() {
                return;
            }
            session.clone_from(asked_in);
        }
        self.end_waiting(lanes);
        let session = session.allowing_downloads();

        let (questions, next_questions) = mpsc::channel();
        let limits = self.limits.clone();
        let cancel = Arc::new(AtomicBool::new(false));
        let (alive, ended) = mpsc::channel();
        let events = Mailbox::default();
        let address = events.address(lanes);
        self.running = Some(RunningTask {
            status: task.first_status().to_owned(),
            follows_saving: matches!(task, Task::AfterSaving(_)),
            records: matches!(
                task,
                Task::AfterSaving(_) | Task::Rerun(_) | Task::RecordFacts
            ),
            cancel: cancel.clone(),
            session: session.clone(),
            questions: Some(questions),
            ended,
            events,
        });
        lanes.start(GO, move || {
            let tell = |progress: Progress<'_>| match progress {
                Progress::Output(_) | Progress::Json(_) => {}
                Progress::Notice(words) => address.send(TaskEvent::Notice(words.to_owned())),
                _ => address.send(TaskEvent::Status(progress.to_string())),
            };
            let observer = Observer {
                cancel: &cancel,
                tell: &tell,
            };
            let next_question = |answer: CheckedLines| {
                address.send(TaskEvent::Checked(answer));
                next_questions.recv().ok()
            };
            let result = task.perform(&session, limits, observer, &next_question);
            drop(alive);
            address.send(result.unwrap_or_else(TaskEvent::Refused));
        });
    }

    /// Ends the task that waits for a question, if there is one.
    pub fn end_waiting(&mut self, lanes: &Lanes) {
        if let Some(mut waiting) = self.waiting.take() {
            waiting.questions = None;
            lanes.free(waiting);
        }
    }

    pub fn receive(&mut self) -> Option<TaskEvent> {
        let running = self.running.as_mut()?;
        let event = running.events.take()?;
        match &event {
            TaskEvent::Status(words) | TaskEvent::Notice(words) => running.status.clone_from(words),
            _ => {
                let mut ended = self.running.take()?;
                if let Some(watch) = &mut self.watch {
                    let is_overtaken = ended.follows_saving && watch.is_due();
                    if ended.follows_saving
                        && !ended.cancel.load(Ordering::Relaxed)
                        && !is_overtaken
                    {
                        watch.end_run();
                    }
                    watch.note_tests_ended();
                    if is_overtaken {
                        // What it found is of a text that is no longer there.
                        return None;
                    }
                }
                if matches!(event, TaskEvent::Checked(_)) && !ended.cancel.load(Ordering::Relaxed) {
                    "Trying mutants…".clone_into(&mut ended.status);
                    self.waiting = Some(ended);
                }
            }
        }
        Some(event)
    }
}

impl Task {
    fn first_status(&self) -> &'static str {
        match self {
            Self::Rerun(_) | Self::RecordFacts | Self::CompareCalls | Self::Alter(_) => "Building…",
            Self::AfterSaving(_) => "Finding the affected tests…",
            Self::Preview(_) => "Making the patch…",
            Self::Delete(_) => "Deleting…",
            Self::UndoDeletion => "Putting the files back…",
        }
    }

    fn perform(
        self,
        session: &Session,
        limits: SandboxLimits,
        observer: Observer<'_>,
        next_question: NextQuestion<'_>,
    ) -> Result<TaskEvent> {
        match self {
            Self::Rerun(rerun) => Ok(TaskEvent::Ran(Box::new(rerun.run(session, observer)?))),
            Self::RecordFacts => Self::Rerun(Rerun::everything_with_facts()).perform(
                session,
                limits,
                observer,
                next_question,
            ),
            Self::CompareCalls => {
                let selection = TestsToDelete::Advice(Grade::Contained);
                let pruned = prune(session, &request_for(selection, None), observer)?;
                Ok(TaskEvent::Compared(messages::of_compared_calls(&pruned)))
            }
            Self::AfterSaving(saving) => Ok(match watch::run(&saving, session, observer)? {
                Some(outcome) => TaskEvent::Ran(Box::new(outcome)),
                None => TaskEvent::NothingAffected,
            }),
            Self::Alter(task) => Ok(TaskEvent::Altered(task.perform(
                session,
                limits,
                observer,
                next_question,
            )?)),
            Self::Preview(selection) => {
                let deletion = deletion::plan_without_running(session, selection)?;
                observer.ensure_not_cancelled()?;
                Ok(TaskEvent::Previewed(Arc::new(deletion)))
            }
            Self::Delete(deletion) => Ok(TaskEvent::Deleted {
                applied: delete::apply(&deletion, observer),
                deletion,
            }),
            Self::UndoDeletion => {
                let undone = delete::undo(session, task::RunPermission::Allowed, observer)?;
                Ok(TaskEvent::Undone(undone.to_string()))
            }
        }
    }
}

impl AlteringTask {
    fn perform(
        self,
        session: &Session,
        limits: SandboxLimits,
        observer: Observer<'_>,
        next_question: NextQuestion<'_>,
    ) -> Result<StyledText> {
        match self {
            Self::WhoChecks { question, .. } => {
                answer_questions(session, question, &limits, observer, next_question)?;
                // Each answer is reported as it comes, and the work ends only once nobody listens.
                Ok(StyledText::new("", Role::Text))
            }
            Self::Verify(plan) => {
                let request = VerifyRequest {
                    plan,
                    limits,
                    ..VerifyRequest::default()
                };
                let verified = verify(session, &request, observer)?;
                Ok(messages::of_verify(&verified, session.suite()))
            }
            Self::VerifyAdvice(selection) => {
                let request = request_for(selection, Some(limits));
                messages::of_verified_advice(&prune(session, &request, observer)?)
            }
            Self::Mutate => {
                let request = MutateRequest {
                    choice: MutantFilter::whole_diff(),
                    limits,
                    ..MutateRequest::default()
                };
                let mutated = mutate(session, &request, observer)?;
                for note in &mutated.mutant_results.notes {
                    observer.notice(note);
                }
                Ok(messages::of_mutants(&mutated))
            }
        }
    }
}

fn request_for(selection: TestsToDelete, verify: Option<SandboxLimits>) -> PruneRequest {
    PruneRequest {
        scope: Scope::default(),
        keep: Vec::new(),
        selection,
        running: task::RunPermission::Allowed,
        verify,
    }
}

impl RunningTask {
    /// Hands a waiting task a question, and says whether it took it.
    fn takes(&self, asked_in: &Session, question: &CheckQuestion) -> bool {
        let send = |questions: &mpsc::Sender<_>| questions.send(question.clone()).is_ok();
        self.session.has_same_ids(asked_in) && self.questions.as_ref().is_some_and(send)
    }
}

impl Drop for RunningTask {
    fn drop(&mut self) {
        self.questions = None;
        self.cancel.store(true, Ordering::Relaxed);
        let _ = self.ended.recv_timeout(SHUTDOWN_TIMEOUT);
    }
}
