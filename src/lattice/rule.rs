//! Life's rules, as Golly writes them.

use std::fmt;
use std::str::FromStr;

use super::{BoardDesc, Cells, Edges};
use crate::error::ensure;
use crate::{Error, Result};

/// The cells that count as a cell's neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Neighborhood {
    /// All eight around it.
    #[default]
    Moore,
    /// The four beside it. A rule ends in `V`.
    VonNeumann,
    /// The eight without the top right and the bottom left. A rule ends in `H`.
    Hexagonal,
}

impl Neighborhood {
    /// How many neighbours that is.
    pub fn size(self) -> u32 {
        match self {
            Self::Moore => 8,
            Self::VonNeumann => 4,
            Self::Hexagonal => 6,
        }
    }
}

/// When a cell is born and when it survives, by its number of live neighbours.
///
/// State 0 is dead and 1 is alive. With more than two states, a cell that does not survive goes
/// through each of the others before it is dead: a Generations rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Bit n is set if a dead cell with n live neighbours is born.
    pub birth: u16,
    /// Bit n is set if a live cell with n live neighbours survives.
    pub survival: u16,
    /// From 2 to 256.
    pub states: u16,
    /// Which cells are neighbours.
    pub neighborhood: Neighborhood,
}

impl Rule {
    /// Conway's B3/S23.
    pub const LIFE: Self = Self {
        birth: 1 << 3,
        survival: 1 << 2 | 1 << 3,
        states: 2,
        neighborhood: Neighborhood::Moore,
    };

    /// The bits that a state takes.
    pub fn planes(&self) -> u32 {
        u32::from(self.states).next_power_of_two().ilog2()
    }

    /// Refuses a rule that makes no sense.
    pub fn check(&self) -> Result<()> {
        ensure!(
            (2..=256).contains(&self.states),
            "a rule has from 2 to 256 states, not {}",
            self.states
        );
        let most = self.neighborhood.size();
        ensure!(
            (self.birth | self.survival) >> (most + 1) == 0,
            "the rule {self} counts more than its {most} neighbours"
        );
        Ok(())
    }

    /// Refuses a state that the rule does not have.
    pub fn check_state(&self, state: u8) -> Result<()> {
        ensure!(
            u16::from(state) < self.states,
            "a cell has the state {state}, but the rule {self} has {} states",
            self.states
        );
        Ok(())
    }

    /// Refuses cells with a state that the rule does not have.
    pub fn check_cells(&self, cells: &Cells) -> Result<()> {
        if 1 << cells.planes() <= self.states {
            Ok(())
        } else {
            self.check_state(cells.highest_state())
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_uppercase().replace(' ', "");
        if ["LIFE", "CONWAY", "CONWAY'SLIFE"].contains(&&*text) {
            return Some(Self::LIFE);
        }
        // Golly puts the neighbourhood last, and others put it before the states.
        let letter = text
            .find(['V', 'H'])
            .filter(|&at| text[at + 1..].is_empty() || text[at + 1..].starts_with('/'));
        let neighborhood = letter.map_or(Neighborhood::Moore, |at| {
            if text[at..].starts_with('V') {
                Neighborhood::VonNeumann
            } else {
                Neighborhood::Hexagonal
            }
        });
        let mut text = text.replace('_', "/");
        letter.map(|at| text.remove(at));
        for letter in ["B", "S", "C", "G"] {
            text =
                text.replace(&format!("/{letter}"), letter).replace(letter, &format!("/{letter}"));
        }
        let is_lettered =
            text.starts_with("/B") || text.starts_with("/S") || text.starts_with("/G");
        let mut parts: Vec<_> = text.split('/').skip(is_lettered.into()).collect();

        let mut take = |letters: &[char]| {
            let index = if is_lettered {
                parts.iter().position(|part| part.starts_with(letters))
            } else {
                (!parts.is_empty()).then_some(0)
            };
            index.map(|index| parts.remove(index).trim_start_matches(letters))
        };
        let counts = |digits: &str| {
            digits.chars().try_fold(0, |bits, digit| Some(bits | 1 << digit.to_digit(10)?))
        };
        let (survival, birth) = (counts(take(&['S']).unwrap_or_default())?, counts(take(&['B'])?)?);
        let states = take(&['C', 'G'])
            .or_else(|| parts.pop())
            .map_or(Some(2), |states| states.parse().ok())?;
        parts.is_empty().then_some(Self { birth, survival, states, neighborhood })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [birth, survival] = [self.birth, self.survival].map(|bits| {
            (0..16)
                .filter(|count| bits >> count & 1 == 1)
                .map(|count| count.to_string())
                .collect::<String>()
        });
        match self.states {
            2 => write!(formatter, "B{birth}/S{survival}")?,
            states => write!(formatter, "{survival}/{birth}/{states}")?,
        }
        formatter.write_str(match self.neighborhood {
            Neighborhood::Moore => "",
            Neighborhood::VonNeumann => "V",
            Neighborhood::Hexagonal => "H",
        })
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let rule = Self::parse(text).ok_or_else(|| {
            Error::Input(format!("the rule {text:?} is not supported; rules are written as B3/S23, 23/3, B2/S34H, B1/S1V or 345/2/4"))
        })?;
        rule.check().map(|()| rule)
    }
}

/// A rule, and the board that a suffix such as `:T100,80` or `:P100,80` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleOnBoard {
    /// The rule.
    pub rule: Rule,
    /// The board, if there is a suffix.
    pub board: Option<BoardDesc>,
}

impl fmt::Display for RuleOnBoard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.rule)?;
        self.board.map_or(Ok(()), |BoardDesc { size, edges }| {
            write!(
                formatter,
                ":{}{},{}",
                if edges == Edges::Torus { 'T' } else { 'P' },
                size.x,
                size.y
            )
        })
    }
}

impl FromStr for RuleOnBoard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (rule, suffix) =
            text.split_once(':').map_or((text, None), |(rule, suffix)| (rule, Some(suffix)));
        Ok(Self { rule: rule.parse()?, board: suffix.map(Self::parse_board).transpose()? })
    }
}

impl RuleOnBoard {
    /// The board of what follows a rule's colon.
    pub fn parse_board(suffix: &str) -> Result<BoardDesc> {
        let parse = || {
            let torus = suffix.strip_prefix(['T', 't']).map(|size| (size, Edges::Torus));
            let (size, edges) =
                torus.or(suffix.strip_prefix(['P', 'p']).map(|size| (size, Edges::Dead)))?;
            let (width, height) = size.split_once(',').unwrap_or((size, size));
            let side = |side: &str| side.trim().parse().ok().filter(|&side| side > 0);
            Some((side(width)?, side(height)?, edges))
        };
        let (width, height, edges) = parse().ok_or_else(|| {
            Error::Input(format!("the topology {suffix:?} is not supported; a board is a finite torus, as T100,80, or a plane, as P100,80"))
        })?;
        Ok(BoardDesc { size: BoardDesc::checked_size(width, height)?, edges })
    }
}
