//! Sums, minima and maxima of what kernels send to a field of other entities.

use crate::entities::Packing;
use crate::gpu::{Layout, LayoutKind, Scalar};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Add,
    Min,
    Max,
}

impl Operator {
    /// By the names that WGSL has for them, in the order in which they take effect.
    pub const ALL: [(&str, Self); 3] = [("add", Self::Add), ("min", Self::Min), ("max", Self::Max)];
}

/// An operator on one field. Its WGSL calls the functions of `operations.wgsl`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Operation {
    operator: Operator,
    scalar: Scalar,
    numbers: usize,
}

impl Operation {
    /// Nothing unless the field is a number or a vector.
    pub fn on(field: &Layout, operator: Operator) -> Option<Self> {
        let (element, numbers) = match field.shape {
            LayoutKind::Vector(_, element, numbers) => (element, numbers),
            _ => (field, 1),
        };
        let LayoutKind::Scalar(scalar) = element.shape else { return None };
        Some(Self { operator, scalar, numbers })
    }

    fn words_each(self) -> usize {
        if (self.operator, self.scalar) == (Operator::Add, Scalar::F32) { 10 } else { 1 }
    }

    /// What each entity takes of an accumulator.
    pub fn words(self) -> u32 {
        (self.numbers * self.words_each()) as u32
    }

    /// A line for each number of `amount`, which enters it from the word `first` on.
    pub fn enter_wgsl(self) -> String {
        self.each_number(|number, word| {
            let part = if self.numbers > 1 { format!("[{number}]") } else { String::new() };
            let (function, masks) = self.function();
            let is_float = masks.as_ref().map(|_| format!(", {}", self.scalar == Scalar::F32));
            let more: String = masks.into_iter().chain(is_float).collect();
            format!("enter_{function}({word}, bitcast<u32>(amount{part}){more});")
        })
    }

    /// The same, to settle it into the record `index`, where the field starts at `field_word`.
    pub fn settle_wgsl(self, field_word: usize) -> String {
        self.each_number(|number, word| {
            let field =
                format!("storage_records[index]{}", Packing::subscript(field_word + number));
            let (function, masks) = self.function();
            format!("{field} = settle_{function}({word}, {field}{});", masks.unwrap_or_default())
        })
    }

    fn each_number(self, line: impl Fn(usize, String) -> String) -> String {
        let line = |number| line(number, format!("first + {}u", number * self.words_each()));
        (0..self.numbers).map(line).collect::<Vec<_>>().join("\n        ")
    }

    /// The name after `enter_` and `settle_`, and the argument `masks` if those take one.
    fn function(self) -> (&'static str, Option<String>) {
        let ascending = match (self.operator, self.scalar) {
            (Operator::Add, Scalar::F32) => return ("float_sum", None),
            (Operator::Add, _) => return ("integer_sum", None),
            (_, Scalar::U32) => [0, 0],
            (_, Scalar::I32) => [1 << 31, 1 << 31],
            (_, Scalar::F32) => [1 << 31, u32::MAX],
        };
        let [clear, set] =
            ascending.map(|mask| if self.operator == Operator::Min { !mask } else { mask });
        ("extreme", Some(format!(", vec2({clear}u, {set}u)")))
    }
}
