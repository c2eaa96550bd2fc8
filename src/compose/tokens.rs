//! Reading and editing WGSL a token at a time, for what must happen before naga sees it.

/// A word, or any other character, outside comments.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub text: &'a str,
    /// Its first byte in the file.
    pub start: usize,
    /// How many braces are open around it.
    pub depth: u32,
}

pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut depth, mut open_comments) = (Vec::new(), 0, 0u32, 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let mut length = word.max(first.len_utf8());
        match rest.get(..2) {
            Some("/*") => (open_comments, length) = (open_comments + 1, 2),
            Some("*/") if open_comments > 0 => (open_comments, length) = (open_comments - 1, 2),
            Some("//") if open_comments == 0 => length = rest.find('\n').unwrap_or(rest.len()),
            _ if open_comments > 0 || first.is_whitespace() => {}
            _ => {
                depth = depth.saturating_sub((first == '}').into());
                tokens.push(Token { text: &rest[..length], start, depth });
                depth += u32::from(first == '{');
            }
        }
        start += length;
    }
    tokens
}

/// `text` with each of these tokens, which are in order, replaced.
pub(super) fn replace<'a>(text: &str, edits: impl Iterator<Item = (Token<'a>, String)>) -> String {
    let (mut edited, mut copied) = (String::new(), 0);
    for (token, replacement) in edits {
        edited.extend([&text[copied..token.start], &replacement]);
        copied = token.start + token.text.len();
    }
    edited + &text[copied..]
}

/// `text` with `call` wherever the function `name` ends, if it defines that.
pub(crate) fn call_on_return(text: &str, name: &str, call: &str) -> Option<String> {
    let tokens = tokens(text);
    let first = tokens.windows(2).position(|pair| [pair[0].text, pair[1].text] == ["fn", name])?;
    let length = tokens[first..].iter().position(|token| (token.text, token.depth) == ("}", 0))?;
    let (body, last) = (&tokens[first..first + length], &tokens[first + length]);
    let ends = body.iter().filter(|token| token.text == "return").chain([last]);
    Some(replace(text, ends.map(|token| (*token, format!("{call}{}", token.text)))))
}
