//! Themes: files that give each role a style.

mod color;
mod detect;

use std::collections::BTreeMap;
use std::ops::Index;
use std::path::Path;

use anyhow::{Context, Result, ensure};
pub use color::Depth;
use color::Spec;
pub use detect::depth;
use ratatui::style::Style;
use serde::Deserialize;

use crate::analysis::{Class, Verdict};

const VERSION: u32 = 1;

/// Each theme's name, and its text.
const BUILT_IN: [(&str, &str); 5] = [
    ("dark", include_str!("../../../themes/dark.toml")),
    ("light", include_str!("../../../themes/light.toml")),
    (
        "colorblind",
        include_str!("../../../themes/colorblind.toml"),
    ),
    (
        "colorblind-light",
        include_str!("../../../themes/colorblind-light.toml"),
    ),
    ("mono", include_str!("../../../themes/mono.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Text,
    Muted,
    Border,
    Accent,
    Cursor,
    CursorIdle,
    Warning,
    Match,
    Unique,
    Redundant,
    Shared,
    Outside,
    Uncovered,
    UniqueTint,
    RedundantTint,
    SharedTint,
    OutsideTint,
    UncoveredTint,
    Keyword,
    Type,
    Function,
    String,
    Constant,
    Comment,
}

#[derive(Clone, Debug, Default)]
pub struct Theme {
    styles: [Style; Role::Comment as usize + 1],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ThemeFile {
    version: Option<u32>,
    inherits: Option<String>,
    #[serde(default)]
    styles: BTreeMap<Role, Spec>,
    #[serde(default)]
    styles_256: BTreeMap<Role, Spec>,
    #[serde(default)]
    styles_16: BTreeMap<Role, Spec>,
}

/// Whether `name` means a built-in theme rather than `file`. A file that is called `Dark` wins over
/// the theme `dark`.
pub fn is_built_in(name: &str, file: &Path) -> bool {
    built_in_text(name).is_some() && (name == name.to_lowercase() || !file.is_file())
}

fn built_in_text(wanted: &str) -> Option<&'static str> {
    let mut all = BUILT_IN.into_iter();
    let (_, text) = all.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
    Some(text)
}

fn built_in_names() -> String {
    BUILT_IN.map(|(name, _)| name).join(", ")
}

impl Role {
    /// The background that goes with a coverage colour.
    pub fn tint(self) -> Self {
        match self {
            Self::Unique => Self::UniqueTint,
            Self::Redundant => Self::RedundantTint,
            Self::Shared => Self::SharedTint,
            Self::Outside => Self::OutsideTint,
            Self::Uncovered => Self::UncoveredTint,
            _ => Self::Text,
        }
    }
}

impl From<Class> for Role {
    fn from(class: Class) -> Self {
        match class {
            Class::Uncovered => Self::Uncovered,
            Class::Unique => Self::Unique,
            Class::Redundant => Self::Redundant,
            Class::Shared => Self::Shared,
            Class::Outside => Self::Outside,
        }
    }
}

impl From<Verdict> for Role {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Essential => Self::Unique,
            Verdict::Unmeasured => Self::Muted,
            _ => Self::Redundant,
        }
    }
}

impl Theme {
    /// The theme that was asked for, or else the one that suits this terminal.
    pub fn choose(asked: Option<&str>) -> Result<Self> {
        // A theme asked for by name overrules NO_COLOR, as that convention says.
        crossterm::style::force_color_output(true);
        Self::load(
            asked.unwrap_or_else(|| detect::suitable_theme()),
            detect::depth(),
        )
    }

    /// Loads a theme by a built-in theme's name or a file's path.
    pub fn load(name: &str, depth: Depth) -> Result<Self> {
        if is_built_in(name, Path::new(name))
            && let Some(text) = built_in_text(name)
        {
            return Self::parse(text, depth);
        }
        let bytes = std::fs::read(name).map_err(|error| {
            anyhow::anyhow!(
                "theme {name}: {error}; give a file, or one of {}",
                built_in_names()
            )
        })?;
        crate::format::to_utf8(&bytes)
            .and_then(|text| Self::parse(&String::from_utf8_lossy(&text), depth))
            .with_context(|| format!("theme {name}"))
    }

    fn parse(text: &str, depth: Depth) -> Result<Self> {
        let file: ThemeFile = crate::format::toml::parse(text)?;
        ensure!(
            file.version.unwrap_or(VERSION) <= VERSION,
            "it is for a newer noren; upgrade noren"
        );
        let mut theme = Self::default();
        if let Some(parent) = file.inherits {
            let text = built_in_text(&parent).with_context(|| {
                let names = built_in_names();
                format!("it inherits {parent}, which is not built in; use one of {names}")
            })?;
            theme = Self::parse(text, depth)?;
        }
        for (role, spec) in file.styles {
            // A background that 16 colours cannot show leaves the parent's stand-in as it is.
            if depth != Depth::Sixteen || !spec.has_fine_background() {
                theme.styles[role as usize] = spec.at(depth);
            }
        }
        let overrides = match depth {
            Depth::Full => BTreeMap::new(),
            Depth::Palette => file.styles_256,
            Depth::Sixteen => file.styles_16,
        };
        for (role, spec) in overrides {
            theme.styles[role as usize] = spec.at(depth);
        }
        Ok(theme)
    }
}

impl Index<Role> for Theme {
    type Output = Style;

    fn index(&self, role: Role) -> &Style {
        &self.styles[role as usize]
    }
}

#[cfg(test)]
mod tests {
    use ratatui::style::Color;

    use super::*;

    #[test]
    fn every_theme_keeps_the_classes_apart_within_each_depth() {
        for (name, _) in BUILT_IN {
            for depth in [Depth::Full, Depth::Palette, Depth::Sixteen] {
                let theme = Theme::load(name, depth).unwrap();
                let [a, b, c] = [Role::UniqueTint, Role::RedundantTint, Role::UncoveredTint]
                    .map(|role| theme[role]);
                assert!(
                    a != b && b != c && a != c && theme[Role::Cursor] != Style::new(),
                    "{name} {depth:?}"
                );
                for color in theme
                    .styles
                    .iter()
                    .flat_map(|style| [style.fg, style.bg])
                    .flatten()
                {
                    let needs = match color {
                        Color::Rgb(..) => Depth::Full,
                        Color::Indexed(_) => Depth::Palette,
                        _ => Depth::Sixteen,
                    };
                    assert!(needs <= depth && name != "mono", "{name} {depth:?} {color}");
                }
            }
        }
    }

    #[test]
    fn a_theme_in_utf16_needs_its_byte_order_mark() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let load = |text: &str| {
            std::fs::write(&file, crate::testing::utf16(text, u16::to_le_bytes)).unwrap();
            Theme::load(file.path().to_str().unwrap(), Depth::Full)
        };
        let light = Theme::load("light", Depth::Full).unwrap();
        let marked = load("\u{feff}inherits = 'light'").unwrap();
        assert_eq!(marked[Role::Keyword], light[Role::Keyword]);
        let refusal = load("inherits = 'light'").err().unwrap();
        assert!(format!("{refusal:#}").ends_with("without a byte order mark; save it as UTF-8"));
    }

    #[test]
    fn a_version_1_theme_file_opens() {
        let theme = Theme::parse(
            include_str!("../../../tests/fixtures/v1/theme.toml"),
            Depth::Full,
        )
        .unwrap();
        assert_eq!(
            theme[Role::Unique],
            Style::new().bold().fg(Color::Rgb(0, 0xaa, 0xff))
        );
        assert_eq!(
            theme[Role::Keyword],
            Theme::load("light", Depth::Full).unwrap()[Role::Keyword]
        );
    }

    #[test]
    fn a_name_ignores_case() {
        let keyword = |theme: Theme| theme[Role::Keyword];
        let light = keyword(Theme::load("light", Depth::Full).unwrap());
        assert_eq!(keyword(Theme::load("Light", Depth::Full).unwrap()), light);
        let heir = Theme::parse("inherits = 'LIGHT'", Depth::Full).unwrap();
        assert_eq!(keyword(heir), light);
    }

    #[test]
    fn a_mistake_names_its_line() {
        let error = Theme::parse("[styles]\nunique = \"grene\"\n", Depth::Full)
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("line 2: grene is not a colour"),
            "{error}"
        );
    }
}
