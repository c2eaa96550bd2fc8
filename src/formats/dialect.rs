//! How a text table separates its fields and writes its numbers.

use csv::StringRecord;

/// The separator is chosen from this much of the file.
const SAMPLE_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Blanks,
}

impl Separator {
    /// The one that finds the most numbers, and then the least else. With no numbers, the most names.
    pub fn detect(text: &str) -> Self {
        let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
        let score = |separator: &Self| {
            let (mut numbers, mut others) = (0, 0);
            for record in separator
                .reader(sample)
                .records()
                .flatten()
                .filter(|record| !is_comment(&record[0]))
            {
                for field in separator.fields(&record) {
                    *(if parse_number(field).is_some() { &mut numbers } else { &mut others }) += 1;
                }
            }
            (-numbers, if numbers > 0 { others } else { -others })
        };
        let all =
            [Self::Byte(b','), Self::Byte(b'\t'), Self::Byte(b';'), Self::Byte(b'|'), Self::Blanks];
        all.into_iter().min_by_key(score).unwrap_or(Self::Blanks)
    }

    pub fn reader(self, text: &str) -> csv::Reader<&[u8]> {
        let delimiter = if let Self::Byte(byte) = self { byte } else { b' ' };
        csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes())
    }

    /// The fields of a line that has no separator in quotes, without the empty ones at its end.
    pub fn split(self, line: &str) -> Vec<&str> {
        let Self::Byte(byte) = self else { return line.split_whitespace().collect() };
        let fields = line.trim_end().trim_end_matches(char::from(byte)).split(char::from(byte));
        fields.map(|field| field.trim().trim_matches('"')).collect()
    }

    pub fn fields(self, record: &StringRecord) -> impl Iterator<Item = &str> {
        let is_blanks = self == Self::Blanks;
        let fields = record
            .iter()
            .flat_map(move |field| field.splitn(if is_blanks { usize::MAX } else { 1 }, '\t'));
        fields
            .map(|field| field.trim().trim_matches(['"', '\'']))
            .filter(move |field| !is_blanks || !field.is_empty())
    }
}

pub(super) fn is_comment(first_field: &str) -> bool {
    // A spreadsheet's errors, such as #N/A and #DIV/0!, start as comments do.
    let field = first_field.trim();
    let is_error = field == "#N/A"
        || (field.ends_with(['!', '?'])
            && !field.contains(char::is_lowercase)
            && !field.contains(' '));
    field.starts_with(['#', '%']) && !is_error || field.starts_with("//")
}

/// A number, with a point or a comma before its fraction, and perhaps Fortran's or Mathematica's exponent.
pub(super) fn parse_number(field: &str) -> Option<f64> {
    let plain = || {
        field
            .replacen(',', ".", 1)
            .replacen('−', "-", 1)
            .replace("*^", "e")
            .replace("D+", "e+")
            .replace("D-", "e-")
    };
    field
        .parse()
        .ok()
        .or_else(|| field.contains(|c: char| c.is_ascii_digit()).then(plain)?.parse().ok())
}

/// Watches for commas that might group thousands rather than start fractions.
#[derive(Default)]
pub(super) struct DecimalMarks {
    has_point: bool,
    first_comma: Option<String>,
    has_comma_that_cannot_group: bool,
}

impl DecimalMarks {
    pub fn see(&mut self, field: &str) {
        self.has_point = self.has_point || field.contains('.');
        if let Some((whole, fraction)) = field.split_once(',') {
            self.first_comma.get_or_insert_with(|| field.to_owned());
            let whole = whole.trim_start_matches(['-', '+']);
            self.has_comma_that_cannot_group |=
                fraction.len() != 3 || whole.len() > 3 || whole.starts_with('0');
        }
    }

    pub fn check(&self, separator: Separator) -> Result<(), String> {
        match &self.first_comma {
            Some(example) if self.has_point => Err(format!(
                "some numbers have a point and some, such as {example:?}, a comma, so it is unclear which starts a fraction"
            )),
            Some(example)
                if separator == Separator::Byte(b',') && !self.has_comma_that_cannot_group =>
            {
                Err(format!(
                    "it is unclear whether the comma in {example:?} starts a fraction or groups thousands"
                ))
            }
            _ => Ok(()),
        }
    }
}
