//! The one table of keys. Dispatch, the palette, the footer and `docs/keys.md` all come from it.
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
    /// The action's name in a config file.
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
        Open "open" ["enter"] "Open a test's lines, or a line's tests",
        Back "back" ["backspace", "ctrl-o"] "Go back",
        Cancel "cancel" ["esc"] "Cancel a run, or clear the search, marks or selection",
    }
    "Find" {
        Find "find" ["f", "ctrl-p"] "Find a test, file or function, or go to a line",
        Search "search" ["/"] "Search the code, or filter the list",
        Next "next" ["n"] "Next match, difference, or code worth a look",
        Previous "previous" ["N"] "Previous match, difference, or code worth a look",
        NextUnique "next_unique" ["u"] "Next ◆ unique code, which one test runs",
        PreviousUnique "previous_unique" ["U"] "Previous ◆ unique code",
        NextRedundant "next_redundant" ["o"] "Next ≈ code that only redundant tests run",
        PreviousRedundant "previous_redundant" ["O"] "Previous ≈ code that only redundant tests run",
        NextUncovered "next_uncovered" ["x"] "Next ✗ code that never ran, or ◇ that the selection missed",
        PreviousUncovered "previous_uncovered" ["X"] "Previous ✗ or ◇ code",
        NextChange "next_change" ["m"] "Next line with a sign in the margin",
        PreviousChange "previous_change" ["M"] "Previous line with a sign in the margin",
        NextFailure "next_failure" ["E"] "Next test that failed",
        NextFile "next_file" ["]"] "Next file",
        PreviousFile "previous_file" ["["] "Previous file",
    }
    "Select" {
        Mark "mark" ["space"] "Mark this test, or the tests that run this file or line",
        MarkRedundant "mark_redundant" ["a"] "Mark all redundant tests",
        Details "details" ["i"] "Show this test's details and output",
        Sort "sort" ["s"] "Sort the list another way",
        Filter "filter" ["v"] "Filter the list by kind, such as weak or redundant tests",
        Narrow "narrow" ["S"] "List only what changed, or everything",
        Level "level" ["t"] "Judge each subtest, or whole test functions",
    }
    "Views" {
        Compare "compare" ["c"] "Compare these tests with the next that you select",
        Overlay "overlay" ["A"] "Show which tests check each line, or which run it",
        Spared "spared" ["W"] "List the redundant tests that are spared, and why",
        SmallestSuite "smallest_suite" ["L"] "List what a smallest suite leaves out",
        Criterion "criterion" ["b"] "Change what the smallest suite must preserve",
        Weight "weight" ["w"] "Make the smallest suite save tests, or time",
        Looser "looser" ["<"] "List less similar tests too",
        Tighter "tighter" [">"] "List only more similar tests",
    }
    "What if" {
        Drop "drop" ["d"] "Drop these tests to see what is lost; no file changes",
        Pin "pin" ["p"] "Pin these tests, so that noren always keeps them",
        ApplyPlan "apply_plan" ["D"] "Drop all that Prune lists, contained tests too",
        Verify "verify" ["V"] "Verify the list with past bugs and mutants; runs altered code",
        Undo "undo" ["z"] "Undo a drop or a pin",
        Reset "reset" ["Z"] "Clear the drops, or else the pins",
        CopyDrops "copy_drops" ["Y"] "Copy the list of dropped tests",
    }
    "Act" {
        Run "run" ["r"] "Rerun these tests",
        RunAll "run_all" ["R"] "Run and record all tests of the recorded packages",
        RecordFacts "record_facts" ["F"] "Run all tests, and record their facts and calls for pruning",
        Mutate "mutate" ["T"] "Try mutants to find unchecked code; runs altered code",
        WhoChecks "who_checks" ["C"] "Who checks this line, or what these check; runs altered code",
        Delete "delete" ["P"] "Delete the dropped tests, or else the copies; asks first",
        UndoDeletion "undo_deletion" ["B"] "Undo the last deletion",
        Edit "edit" ["e"] "Edit this line, or this test, in your editor",
        Copy "copy" ["y"] "Copy the go test command for these tests",
        KeepRest "keep_rest" ["K"] "Keep the tests that a rerun left out",
        HideGenerated "hide_generated" ["H"] "Hide or show generated files",
        AllowDownloads "allow_downloads" ["I"] "Let Go download what the call graph or a view needs",
        Zoom "zoom" ["+"] "Zoom: give this pane the whole screen, or take that back",
        Messages "messages" ["!"] "Show warnings and recent messages",
        Help "help" ["?"] "Help: find an action, or a glyph's meaning",
        Redraw "redraw" ["ctrl-l"] "Read everything again and redraw",
        Suspend "suspend" ["ctrl-z"] "Suspend",
        Quit "quit" ["q", "ctrl-c"] "Quit",
    }
}

impl Action {
    /// Whether the action starts another program. A project's config file must not be able to bind
    /// such an action to a key that seems harmless.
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
                | Self::WhoChecks
                | Self::Edit
                | Self::Copy
                | Self::CopyDrops
        )
    }

    /// How many rows the action moves a cursor, in a list that shows `height` rows.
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
