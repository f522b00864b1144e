//! What a view is given to act with, and what it may ask of the rest of the explorer.

use std::path::PathBuf;

use super::action::Action;
use super::appearance::Appearance;
use super::scene::Scene;
use super::theme::Role;
use super::widgets::StyledText;
use crate::model::{FileId, NodeId, TestId};
use crate::query::checks::CheckQuestion;
use crate::query::smallest_suite::PlanRequest;
use crate::session::lanes::Lanes;
use crate::task::choose::DropOrPin;

/// A place to go to in the Explore view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceTarget {
    Test(NodeId),
    /// A line of a test's own code.
    TestLine {
        node: NodeId,
        line: u32,
    },
    File(FileId),
    /// Where a file first differs from the recording.
    Edit(FileId),
    /// A line, by the number that the recording has for it.
    Line {
        file: FileId,
        line: u32,
    },
    /// A line, by its number in the file's current text.
    LineNow {
        file: FileId,
        line: u32,
    },
}

/// A view's request to the app. It is carried out as soon as the view returns, so its ids are still
/// those of the scene.
pub enum Intent {
    Say(StyledText),
    /// Goes to the view of this title, as its key does.
    Enter(&'static str),
    /// Shows the view of this title as it stands, and leaves no place to go back to.
    Raise(&'static str),
    GoTo(SourceTarget),
    Compare {
        a: Vec<TestId>,
        b: TestId,
    },
    /// Opens a prompt with this label in the footer, whose text goes to the view.
    Prompt(&'static str),
    Toggle {
        choice: DropOrPin,
        tests: Vec<TestId>,
        /// An action for the view to do next, unless the toggle takes the choice back.
        then: Option<Action>,
    },
    ApplyPlan {
        candidates: Vec<TestId>,
        proof: String,
    },
    /// Drops these candidates, and no other test.
    ApplyAdvice(Vec<TestId>),
    Verify(PlanRequest),
    /// Verifies the dropped tests, or else all candidates, with mutants and past bugs.
    VerifyAdvice,
    AskWhoChecks(CheckQuestion),
    CopyCommands(Vec<TestId>),
    Edit {
        path: PathBuf,
        line: u32,
    },
    BuildCallGraph,
    /// Removes the marks that the last reload left in the margin.
    ClearDelta,
}

pub struct ViewContext<'a> {
    pub scene: &'a Scene,
    pub appearance: &'a Appearance,
    pub lanes: &'a Lanes,
    intents: Vec<Intent>,
    leaves_place: bool,
}

impl<'a> ViewContext<'a> {
    pub fn new(scene: &'a Scene, look: &'a Appearance, lanes: &'a Lanes) -> Self {
        Self {
            scene,
            appearance: look,
            lanes,
            intents: Vec::new(),
            leaves_place: false,
        }
    }

    pub fn ask(&mut self, intent: Intent) {
        self.intents.push(intent);
    }

    pub fn say(&mut self, words: impl ToString) {
        self.ask(Intent::Say(StyledText::new(words, Role::Text)));
    }

    pub fn warn(&mut self, words: impl ToString) {
        self.ask(Intent::Say(StyledText::new(words, Role::Warning)));
    }

    /// Asks for the call graph, unless that has been done. A view needs it to show what tests could
    /// reach.
    pub fn want_call_graph(&mut self) {
        if self.scene.scopes.is_unasked() {
            self.ask(Intent::BuildCallGraph);
        }
    }

    /// Makes Back return to where the user was before this action.
    pub fn remember_place(&mut self) {
        self.leaves_place = true;
    }

    pub fn leaves_place(&self) -> bool {
        self.leaves_place
    }

    pub fn into_intents(self) -> Vec<Intent> {
        self.intents
    }
}
