//! The ways of searching neighbours.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// How neighbours are searched. Every plan finds the same ones, and all but [`Plan::Direct`]
/// meet them in the same order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Plan {
    /// [`Plan::EntityList`] for a grid with a skin, and otherwise [`Plan::CombinedEntity`].
    #[default]
    Auto,
    /// Each entity tests every other, and lists its neighbours.
    Direct,
    /// Each entity walks the cells around it, and lists its neighbours.
    EntityList,
    /// The cells around an occupied cell are gathered once and shared. Neighbours are listed.
    CellList,
    /// The cells around an occupied cell are shared one at a time. Neighbours are listed.
    CellCell,
    /// A block of cells and its rim are gathered once and shared. Neighbours are listed.
    MergedCellList,
    /// As [`Plan::EntityList`], with no list: pairs are summed as they are found.
    CombinedEntity,
    /// As [`Plan::CellList`], with no list.
    CombinedCellList,
    /// As [`Plan::CellCell`], with no list.
    CombinedCellCell,
}

impl Plan {
    /// Every plan, [`Plan::Auto`] first.
    pub const ALL: [Self; 9] = [
        Self::Auto,
        Self::Direct,
        Self::EntityList,
        Self::CellList,
        Self::CellCell,
        Self::MergedCellList,
        Self::CombinedEntity,
        Self::CombinedCellList,
        Self::CombinedCellCell,
    ];

    /// The name that the command line knows it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Direct => "direct",
            Self::EntityList => "entity-list",
            Self::CellList => "cell-list",
            Self::CellCell => "cell-cell",
            Self::MergedCellList => "merged-cell-list",
            Self::CombinedEntity => "combined-entity",
            Self::CombinedCellList => "combined-cell-list",
            Self::CombinedCellCell => "combined-cell-cell",
        }
    }

    pub(super) fn resolve(self, skin: f32) -> Self {
        match self {
            Self::Auto if skin > 0.0 => Self::EntityList,
            Self::Auto => Self::CombinedEntity,
            plan => plan,
        }
    }

    pub(crate) fn stores_lists(self) -> bool {
        !matches!(self, Self::CombinedEntity | Self::CombinedCellList | Self::CombinedCellCell)
    }

    pub(crate) fn list(plans: &[Self]) -> String {
        plans.iter().map(|plan| plan.name()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Plan {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|plan| plan.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::Input(format!("unknown plan {name:?}; the plans are {}", Self::list(&Self::ALL)))
        })
    }
}
