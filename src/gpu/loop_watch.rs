//! Noticing that Mesa's software driver, before version 26, has silently ended a kernel's loops.

use super::composed::ends_word;
use super::{Buffer, Feedback, Recorder};
use crate::{Error, Result};

/// Follows a word that counts the invocations that were cut short.
#[derive(Default)]
pub(crate) struct CutShort {
    counts: Feedback<u32>,
    last: u32,
    is_unreported: bool,
}

impl CutShort {
    pub fn follow(
        &mut self,
        recorder: &mut Recorder,
        words: &Buffer<u32>,
        index: u32,
    ) -> Result<()> {
        self.counts.follow(recorder, words, index..index + 1, ())?;
        self.poll()
    }

    fn poll(&mut self) -> Result<()> {
        while let Some(((), count)) = self.counts.next()? {
            // A new buffer starts again from zero.
            self.is_unreported |=
                std::mem::replace(&mut self.last, count[0]) != count[0] && count[0] != 0;
        }
        Ok(())
    }

    /// Fails if the kernel `label` has been cut short since the last call.
    pub fn check(&mut self, label: &str) -> Result<()> {
        self.poll()?;
        match std::mem::take(&mut self.is_unreported) {
            false => Ok(()),
            true => Err(Error::Simulation(format!(
                "`{label}` was cut short: this Mesa software driver ends an invocation's loops \
                 after 65,535 turns in all; loop less, or use Mesa 26 or a hardware GPU"
            ))),
        }
    }
}

/// `text` with a call of `watch_loops` wherever the function `name` ends, if it defines that.
pub(super) fn with_watch(text: &str, name: &str) -> Option<String> {
    let tokens = tokens(text);
    let start = tokens.windows(2).position(|pair| (pair[0].1, pair[1].1) == ("fn", name))?;
    let (mut watched, mut copied, mut depth) = (String::new(), 0, 0);
    for &(place, token) in &tokens[start..] {
        depth += i32::from(token == "{") - i32::from(token == "}");
        let is_last = token == "}" && depth == 0;
        if token == "return" || is_last {
            watched.extend([&text[copied..place], "watch_loops(); "]);
            copied = place;
        }
        if is_last {
            break;
        }
    }
    Some(watched + &text[copied..])
}

/// The words and the other characters outside comments and spaces, each with its place.
fn tokens(text: &str) -> Vec<(usize, &str)> {
    let (mut tokens, mut place, mut open_comments) = (Vec::new(), 0, 0);
    while let Some(first) = text[place..].chars().next() {
        let rest = &text[place..];
        let mut length = rest.find(ends_word).unwrap_or(rest.len()).max(first.len_utf8());
        match rest.get(..2) {
            Some("/*") => (open_comments, length) = (open_comments + 1, 2),
            Some("*/") if open_comments > 0 => (open_comments, length) = (open_comments - 1, 2),
            Some("//") if open_comments == 0 => length = rest.find('\n').unwrap_or(rest.len()),
            _ if open_comments > 0 || first.is_whitespace() => {}
            _ => tokens.push((place, &rest[..length])),
        }
        place += length;
    }
    tokens
}
