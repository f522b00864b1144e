//! `noren --help`: the main commands explained and the others named, which clap cannot do by itself.

use clap::Command;

use crate::base::text;

/// The commands that `noren --help` explains, in the order in which a new user needs them.
const MAIN_COMMANDS: [&str; 8] = [
    "demo", "run", "who", "gaps", "mutate", "prune", "check", "export",
];

/// The commands that it only names.
const OTHER_COMMANDS: [&str; 17] = [
    "flags",
    "impact",
    "summary",
    "tests",
    "show",
    "overlap",
    "pairs",
    "redundant",
    "verify",
    "drops",
    "build",
    "sources",
    "clean",
    "lsp",
    "hook",
    "completions",
    "man",
];

const USAGE: &str = "\
noren [OPTIONS] [INPUT]...   Open the explorer
       noren <COMMAND>              `noren <COMMAND> --help` explains one";

/// Gives `command` a help text that lists its subcommands in that way. They are hidden from clap's
/// own list, so completions and the man page must not use this.
pub fn grouped(command: Command) -> Command {
    let heading = *command.get_styles().get_header();
    let literal = *command.get_styles().get_literal();
    let mut template = "{about}\n\n{usage-heading} {usage}\n\n".to_owned();
    template += &format!("{heading}Start here:{heading:#}\n");
    for name in MAIN_COMMANDS {
        let about = command.find_subcommand(name).and_then(Command::get_about);
        let about = about.map(ToString::to_string).unwrap_or_default();
        template += &format!("  {literal}{name:<6}{literal:#}  {about}\n");
    }
    template += &format!("\n{heading}More commands:{heading:#}\n");
    for line in text::wrap(&OTHER_COMMANDS.join(", "), 78) {
        template += &format!("  {line}\n");
    }
    template.push('\n');
    template += "{all-args}{after-help}";
    command
        .help_template(template)
        .override_usage(USAGE)
        .mut_subcommands(|inner| inner.hide(true))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use clap::CommandFactory;
    use itertools::Itertools;

    use super::*;
    use crate::cli::args::Arguments;

    #[test]
    fn each_command_is_listed_once_and_fits_80_columns() {
        let command = Arguments::command();
        let listed = MAIN_COMMANDS.into_iter().chain(OTHER_COMMANDS);
        let defined = command.get_subcommands().map(Command::get_name);
        assert_eq!(
            listed.sorted().collect_vec(),
            defined.sorted().collect_vec()
        );
        let help = grouped(command).term_width(80).render_help().to_string();
        for line in help.lines() {
            assert!(line.chars().count() <= 80, "{line}");
        }
    }

    #[test]
    fn a_flag_is_written_the_same_in_every_command() {
        let top = Arguments::command();
        let mut forms = BTreeMap::new();
        for command in top.get_subcommands().chain([&top]) {
            for flag in command.get_arguments().filter(|flag| !flag.is_positional()) {
                let takes = flag.get_action().takes_values();
                let value = flag.get_value_names().filter(|_| takes);
                let form = (flag.get_short(), flag.get_all_aliases(), value);
                let first = forms.entry(flag.get_long()).or_insert(form.clone());
                assert_eq!(*first, form, "{} in {}", flag.get_id(), command.get_name());
            }
        }
    }
}
