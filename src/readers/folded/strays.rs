//! Lines that read as a stack, but may be other output that ends in a number, such as `Job 123456`.

use crate::input::error::Warning;
use crate::readers::lines::Line;
use crate::wording::excerpt;

const MAX_SUSPECTS: usize = 1000;
/// A plain word in lower case is suspect only with this part of the weight.
const TELLING_SHARE: f64 = 0.1;

struct Suspect {
    line: u64,
    text: String,
    /// Its only frame, which clears it by being in a longer stack too.
    symbol: Option<u32>,
    /// Infinite where its words alone make it suspect.
    weight: f64,
}

#[derive(Default)]
pub struct Strays {
    suspects: Vec<Suspect>,
    /// By symbol.
    is_in_a_longer_stack: Vec<bool>,
    total: f64,
}

impl Strays {
    pub fn add(&mut self, line: &Line<'_>, frames: &[&str], symbols: &[u32], weight: f64) {
        self.total += weight;
        let doubt = match frames {
            [only] if only.contains(['(', '<']) => None,
            [only] if only.contains(' ') || only.ends_with([':', '=']) => Some(f64::INFINITY),
            [only] if !only.chars().all(char::is_alphabetic) => None,
            [only] if only.starts_with(char::is_uppercase) => Some(f64::INFINITY),
            [_] => Some(weight),
            _ => frames.iter().any(|frame| frame.starts_with(' ')).then_some(f64::INFINITY),
        };
        let symbol = symbols.first().copied().filter(|_| symbols.len() == 1);
        if let Some(weight) = doubt.filter(|_| self.suspects.len() < MAX_SUSPECTS) {
            self.suspects.push(Suspect {
                line: line.number,
                text: excerpt(line.text),
                symbol,
                weight,
            });
        } else if symbol.is_none() {
            for &symbol in symbols {
                let length = self.is_in_a_longer_stack.len().max(symbol as usize + 1);
                self.is_in_a_longer_stack.resize(length, false);
                self.is_in_a_longer_stack[symbol as usize] = true;
            }
        }
    }

    pub fn into_warning(self) -> Option<Warning> {
        let is_cleared =
            |symbol: u32| self.is_in_a_longer_stack.get(symbol as usize) == Some(&true);
        let mut suspects = self.suspects.iter().filter(|own| !own.symbol.is_some_and(is_cleared));
        let stray = suspects.find(|own| own.weight > TELLING_SHARE * self.total)?;
        Some(Warning::new(
            Some(stray.line),
            format!("{} is read as a stack and its weight", stray.text),
            "it may be other output that happens to end in a number",
            "delete the line if it is no stack",
        ))
    }
}
