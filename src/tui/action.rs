//! The one table of keys. Dispatch, help, the footer and `docs/keys.md` all come from it.
//!
//! The action that shows a view is declared by that view, and `keymap` puts it in its place.

macro_rules! actions {
    ($($section:literal { $($action:ident $name:literal [$($key:literal),*] $help:literal,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action {
            /// Shows the view that has this title.
            Show(&'static str),
            $($($action,)*)*
        }

        pub const TABLE: &[Binding] = &[$($(
            Binding {
                action: Action::$action,
                section: $section,
                name: $name,
                keys: &[$($key),*],
                help: $help,
            },
        )*)*];
    };
}

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub action: Action,
    pub section: &'static str,
    /// What a config file calls it.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    pub help: &'static str,
}

/// The section that begins with the actions that show the views.
pub const VIEWS_SECTION: &str = "Views";

actions! {
    "Move" {
        Down "down" ["j", "down"] "Move down",
        Up "up" ["k", "up"] "Move up",
        Left "left" ["h", "left"] "Fold, or scroll left",
        Right "right" ["l", "right"] "Unfold, or scroll right",
        PageDown "page_down" ["ctrl-d", "pagedown"] "Move half a page down",
        PageUp "page_up" ["ctrl-u", "pageup"] "Move half a page up",
        Top "top" ["g", "home"] "Go to the top",
        Bottom "bottom" ["G", "end"] "Go to the bottom",
        NextPane "next_pane" ["tab"] "Go to the next pane",
        PreviousPane "previous_pane" ["shift-tab"] "Go to the previous pane",
        Open "open" ["enter"] "Follow: test to its lines, line to its tests",
        Back "back" ["backspace", "ctrl-o"] "Go back",
        Cancel "cancel" ["esc"] "Cancel a run, or clear the search, marks or selection",
    }
    "Find" {
        Find "find" ["f", "ctrl-p"] "Find a test, file or function",
        Search "search" ["/"] "Search the file, or filter the list",
        Next "next" ["n"] "Next match, difference, or span worth a look",
        Previous "previous" ["N"] "Previous match or span",
        NextUnique "next_unique" ["u"] "Next span that one test runs, or only the selection",
        PreviousUnique "previous_unique" ["U"] "Previous such span",
        NextRedundant "next_redundant" ["o"] "Next span that only redundant tests run",
        PreviousRedundant "previous_redundant" ["O"] "Previous such span",
        NextUncovered "next_uncovered" ["x"] "Next span that never ran, or that the selection missed",
        PreviousUncovered "previous_uncovered" ["X"] "Previous such span",
        NextChange "next_change" ["m"] "Next span with a mark in the margin",
        PreviousChange "previous_change" ["M"] "Previous such span",
        NextFailure "next_failure" ["E"] "Next test that failed",
        NextFile "next_file" ["]"] "Next file",
        PreviousFile "previous_file" ["["] "Previous file",
    }
    "Select" {
        Mark "mark" ["space"] "Mark a test, or the tests that run a file or line",
        MarkRedundant "mark_redundant" ["a"] "Mark all redundant tests",
        Details "details" ["i"] "Show a test's details and its stand-ins",
        Sort "sort" ["s"] "Change the list's order",
        Filter "filter" ["v"] "Filter the tree by verdict",
        Narrow "narrow" ["S"] "With --since, show only the diff or everything",
        Level "level" ["t"] "Switch between leaf and top-level tests",
    }
    "Views" {
        Compare "compare" ["c"] "Compare the selection with the next one, on the source",
        Spared "spared" ["W"] "Show the spared tests, and why each stays",
        SmallestSuite "smallest_suite" ["L"] "Show a smallest suite: the plan",
        Criterion "criterion" ["b"] "Have the plan preserve blocks, hits, counts or pairs",
        Weight "weight" ["w"] "Have the plan save tests or time",
        Looser "looser" ["<"] "Show less similar pairs too",
        Tighter "tighter" [">"] "Show only more similar pairs",
    }
    "What if" {
        Drop "drop" ["d"] "Suppose these tests gone, or bring them back",
        Pin "pin" ["p"] "Pin these tests, so that advice and plan keep them",
        ApplyPlan "apply_plan" ["D"] "Drop exactly the advice on screen, or else the plan's candidates",
        Verify "verify" ["V"] "Try mutants and past bugs on the advice on screen, or else the plan",
        Undo "undo" ["z"] "Undo a drop or a pin",
        Reset "reset" ["Z"] "Clear the drops; again, the pins",
        CopyDrops "copy_drops" ["Y"] "Copy the list of dropped tests",
    }
    "Act" {
        Run "run" ["r"] "Run the selected tests again",
        RunAll "run_all" ["R"] "Run all tests",
        RecordFacts "record_facts" ["F"] "Run all tests, and record their facts",
        Mutate "mutate" ["T"] "Try mutants, to find code that no test checks",
        Delete "delete" ["P"] "Preview deleting the dropped tests, or else the copies",
        UndoDeletion "undo_deletion" ["B"] "Bring back the tests of the last deletion",
        Edit "edit" ["e"] "Open the line, or the test, in your editor",
        Copy "copy" ["y"] "Copy the go test command for the selection",
        KeepRest "keep_rest" ["K"] "Keep the tests that a partial rerun left out",
        HideGenerated "hide_generated" ["H"] "Hide or show generated files",
        Zoom "zoom" ["+"] "Hide or show the trees",
        Messages "messages" ["!"] "Show warnings and recent messages",
        Help "help" ["?"] "Show the keys",
        Redraw "redraw" ["ctrl-l"] "Read everything again and redraw",
        Suspend "suspend" ["ctrl-z"] "Suspend",
        Quit "quit" ["q", "ctrl-c"] "Quit",
    }
}

impl Action {
    /// A project must not be able to put such an action under an innocent key.
    pub fn starts_a_program(self) -> bool {
        matches!(
            self,
            Self::Run
                | Self::RunAll
                | Self::RecordFacts
                | Self::Delete
                | Self::UndoDeletion
                | Self::Verify
                | Self::Mutate
                | Self::Edit
                | Self::Copy
                | Self::CopyDrops
        )
    }

    /// How far it moves a cursor, in a list that shows `height` rows.
    pub fn distance(self, height: usize) -> Option<isize> {
        let half = (height as isize / 2).max(1);
        match self {
            Self::Down => Some(1),
            Self::Up => Some(-1),
            Self::PageDown => Some(half),
            Self::PageUp => Some(-half),
            Self::Bottom => Some(isize::MAX),
            Self::Top => Some(isize::MIN),
            _ => None,
        }
    }
}
