//! A pattern as a file gives it, and where it goes on a board.

use glam::{I64Vec2, UVec2};

use crate::Result;
use crate::error::ensure;
use crate::lattice::{BoardDesc, Cells, Rule, RuleOnBoard};
use crate::sims::{Setting, Setup};

/// Cells, and what their file says of their place and their rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// The cells. From a text file, it is the smallest box that holds those that are not dead.
    pub cells: Cells,
    /// Where their top left is, from the file's own origin.
    pub corner: I64Vec2,
    /// The width and height that the file claims, from its own origin.
    pub frame: Option<[u64; 2]>,
    /// Where the file's own origin is in Golly's coordinates, if it says.
    pub origin: Option<I64Vec2>,
    /// Whether the cells are a whole board.
    pub is_board: bool,
    /// Its rule, as it was written.
    pub rule: Option<Setting>,
}

impl Pattern {
    /// A whole board.
    pub fn of_board(cells: Cells, rule: Option<RuleOnBoard>) -> Self {
        let rule = rule.map(|rule| Setting::new("rule", rule));
        Self { corner: I64Vec2::ZERO, frame: None, origin: None, is_board: true, rule, cells }
    }

    /// The pattern centred on a board of `size`, or else on the usual board grown to hold it.
    /// With `as_golly`, a position that the file gives is kept instead.
    pub fn on_board(&self, size: Option<UVec2>, as_golly: bool, rule: &Rule) -> Result<Cells> {
        rule.check_cells(&self.cells)?;
        let own = self.cells.size();
        let board = size.unwrap_or(if self.is_board { own } else { own.max(Setup::USUAL_SIZE) });
        let too_large = |[width, height]: [u64; 2]| {
            format!("the pattern is {width}x{height}, but the board is {}x{}", board.x, board.y)
        };
        ensure!(own.cmple(board).all(), "{}", too_large(own.as_u64vec2().into()));
        // A header's size need not be right, but one that no board could have is no small slip.
        if let Some(frame) = self.frame.filter(|frame| {
            size.is_some() && frame.iter().any(|&side| side > BoardDesc::LONGEST_SIDE.into())
        }) {
            ensure!(false, "{}", too_large(frame));
        }

        let (own, middle) = (own.as_i64vec2(), board.as_i64vec2() / 2);
        let frame =
            self.frame.map(|frame| I64Vec2::from(frame.map(|side| side.min(1 << 40) as i64)));
        let frame_fits = |frame: &I64Vec2| {
            frame.cmpgt(I64Vec2::ZERO).all() && frame.cmple(board.as_i64vec2()).all()
        };
        let by_position =
            self.origin.filter(|_| as_golly).map(|origin| middle + origin + self.corner);
        let by_frame = frame.filter(|frame| {
            frame_fits(frame) && (as_golly || (self.corner + own).cmple(*frame).all())
        });
        let by_frame = by_frame.map(|frame| middle - frame / 2 + self.corner);
        // Golly starts at the top left of a bounded board if the header's size will not do.
        let by_corner = (as_golly && !self.is_board).then_some(self.corner);
        let fits = |corner: &I64Vec2| {
            corner.cmpge(I64Vec2::ZERO).all() && (corner + own).cmple(board.as_i64vec2()).all()
        };
        let corner =
            by_position.or(by_frame).or(by_corner).filter(fits).unwrap_or(middle - own / 2);
        self.cells.placed(corner.as_ivec2(), board, rule.planes())
    }
}
