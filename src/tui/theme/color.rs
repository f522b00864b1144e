//! Style specifications such as `bold #6fdd8b on 22`, and their nearest match on a poorer terminal.

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Sixteen,
    Palette,
    Full,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Spec {
    style: Style,
}

const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];

impl TryFrom<String> for Spec {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let color = |word: &str| {
            word.parse::<Color>().map_err(|_| {
                format!("{word} is not a colour; write #rrggbb, 0 to 255, or a name such as red")
            })
        };
        let mut style = Style::new();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            style = match word {
                "bold" => style.add_modifier(Modifier::BOLD),
                "dim" => style.add_modifier(Modifier::DIM),
                "italic" => style.add_modifier(Modifier::ITALIC),
                "underline" => style.add_modifier(Modifier::UNDERLINED),
                "reverse" => style.add_modifier(Modifier::REVERSED),
                "on" => style.bg(color(words.next().ok_or("a colour must follow `on`")?)?),
                _ => style.fg(color(word)?),
            };
        }
        Ok(Self { style })
    }
}

impl Spec {
    pub fn has_fine_background(&self) -> bool {
        matches!(self.style.bg, Some(Color::Rgb(..) | Color::Indexed(_)))
    }

    pub fn at(&self, depth: Depth) -> Style {
        let reduce = |color: Color| match (color, depth) {
            (Color::Rgb(r, g, b), Depth::Palette) => nearest_in_palette([r, g, b]),
            (Color::Rgb(r, g, b), Depth::Sixteen) => nearest_hue([r, g, b]),
            (Color::Indexed(index), Depth::Sixteen) => nearest_hue(palette(index)),
            _ => color,
        };
        Style {
            fg: self.style.fg.map(reduce),
            bg: self.style.bg.map(reduce),
            ..self.style
        }
    }
}

fn palette(index: u8) -> [u8; 3] {
    match index {
        0..16 => [1, 2, 4].map(|bit| if index & bit == 0 { 0 } else { 200 }),
        16..232 => [36, 6, 1].map(|step| CUBE[usize::from((index - 16) / step % 6)]),
        232.. => [8 + 10 * (index - 232); 3],
    }
}

fn nearest_in_palette(rgb: [u8; 3]) -> Color {
    let distance = |&index: &u8| {
        palette(index)
            .iter()
            .zip(rgb)
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum::<u32>()
    };
    Color::Indexed((16..=255).min_by_key(distance).unwrap_or_default())
}

/// The basic terminal colour nearest in hue. The 16 colours differ between terminals, so only the
/// hue is worth matching.
fn nearest_hue(rgb: [u8; 3]) -> Color {
    let low = rgb.into_iter().min().unwrap_or(0);
    let high = rgb.into_iter().max().unwrap_or(0);
    if high - low < 40 {
        return Color::DarkGray;
    }
    match rgb.map(|channel| channel > low.midpoint(high)) {
        [true, false, false] => Color::Red,
        [false, true, false] => Color::Green,
        [true, true, false] => Color::Yellow,
        [false, false, true] => Color::Blue,
        [true, false, true] => Color::Magenta,
        _ => Color::Cyan,
    }
}
