//! Keeping the names of a shader's sources apart, since WGSL has only one namespace.
//!
//! A name that two origins both declare stays with the one that is nearer the user, and the other's
//! gets the prefix `teem_`. Shaders without a clash keep their text.

use std::collections::HashSet;

use naga::keywords::wgsl::BUILTIN_IDENTIFIERS;

use super::tokens::{Token, replace, tokens};
use super::{Origin, Source};

/// The names that had to change, each with what it was.
#[derive(Clone, Default)]
pub(crate) struct Renames(Vec<Rename>);

#[derive(Clone)]
struct Rename {
    old: String,
    new: String,
    /// Whether it changed in teem's sources, and not in a user's.
    is_teems: bool,
}

impl Renames {
    pub(super) fn keep_apart(sources: &mut [Source]) -> Self {
        let mut renames = Self::default();
        let declared_by = |sources: &[Source], is_chosen: &dyn Fn(Origin) -> bool| {
            let chosen = sources.iter().filter(|source| is_chosen(source.origin));
            chosen.flat_map(|source| declarations(&source.text)).collect::<HashSet<_>>()
        };
        for winner in [Origin::Library, Origin::UserStruct, Origin::User] {
            let loses = |origin| origin > winner.max(Origin::UserStruct);
            let wanted = declared_by(sources, &|origin| origin == winner);
            if wanted.is_empty() {
                continue;
            }
            let mut clashes = Vec::from_iter(&wanted & &declared_by(sources, &loses));
            clashes.sort();
            for name in clashes {
                renames.rename(sources, name, true, |source| {
                    loses(source.origin) && !(winner == Origin::UserStruct && source.is_generated())
                });
            }
        }

        // A user's `fn distance` would also hide WGSL's own from teem's sources.
        let users = declared_by(sources, &|origin| origin == Origin::User);
        for name in BUILTIN_IDENTIFIERS.iter().filter(|name| users.contains(**name)) {
            let mut teems = sources.iter().filter(|source| source.origin == Origin::Teem);
            if teems.any(|source| !references(&source.text, name).is_empty()) {
                renames.rename(sources, name.to_string(), false, |source| {
                    source.origin < Origin::Teem
                });
            }
        }
        renames
    }

    fn rename(
        &mut self,
        sources: &mut [Source],
        old: String,
        is_teems: bool,
        applies: impl Fn(&Source) -> bool,
    ) {
        let mut new = format!("teem_{old}");
        while sources.iter().any(|source| source.text.contains(&new)) {
            new.insert_str(0, "teem_");
        }
        for source in
            sources.iter_mut().filter(|source| applies(source) && source.text.contains(&old))
        {
            let edits =
                references(&source.text, &old).into_iter().map(|token| (token, new.clone()));
            source.text = replace(&source.text, edits).into();
        }
        self.0.push(Rename { old, new, is_teems });
    }

    /// What a name in the composed text was called in its source.
    pub fn as_written<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.iter().find(|rename| rename.new == name).map_or(name, |rename| &rename.old)
    }

    /// What a name of teem's is called in the composed text.
    pub fn of_teems<'a>(&'a self, name: &'a str) -> &'a str {
        let is_it = |rename: &&Rename| rename.is_teems && rename.old == name;
        self.0.iter().find(is_it).map_or(name, |rename| &rename.new)
    }
}

/// The names that `text` declares outside its functions.
fn declarations(text: &str) -> Vec<String> {
    let outermost: Vec<_> = tokens(text).into_iter().filter(|token| token.depth == 0).collect();
    let name_after = |(index, token): (usize, &Token)| {
        let mut rest = outermost[index + 1..].iter().map(|token| token.text).peekable();
        if token.text == "var" && rest.peek() == Some(&"<") {
            rest.find(|&text| text == ">");
        }
        let is_declaration =
            ["alias", "const", "fn", "override", "struct", "var"].contains(&token.text);
        rest.next().filter(|_| is_declaration).map(str::to_owned)
    };
    outermost.iter().enumerate().filter_map(name_after).collect()
}

/// Where `text` has `name`, other than as a member of a struct or as an attribute.
fn references<'a>(text: &'a str, name: &str) -> Vec<Token<'a>> {
    let (tokens, mut is_in_struct, mut found) = (tokens(text), false, Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        is_in_struct =
            token.text == "struct" || (is_in_struct && (token.text, token.depth) != ("}", 0));
        let beside = |index: usize| tokens.get(index).map_or("", |token| token.text);
        let is_member = [".", "@"].contains(&beside(index.wrapping_sub(1)))
            || (is_in_struct && beside(index + 1) == ":");
        found.extend((token.text == name && !is_member).then_some(*token));
    }
    found
}
