//! The searches on the CPU, with the same results. They share with the GPU path only what the
//! host does for both: descriptions, periodic images and the form of results.

mod candidates;
mod cell_grid;
mod coordinates;
mod kd_tree;
mod nearest;
mod overlaps;
mod pairs;
mod scenery;

pub use cell_grid::CellGrid;
pub use nearest::nearest;
pub use overlaps::{count_overlaps, overlaps};
pub use pairs::{batch, count_pairs, pairs};
pub use scenery::{Scenery, SceneryHit};

use super::Plan;
use crate::Result;
use crate::error::ensure;

/// The plans that the CPU has.
pub const PLANS: [Plan; 3] = [Plan::Auto, Plan::Direct, Plan::CombinedEntity];

/// The plan that the CPU runs when it is asked for `plan`.
pub fn resolve(plan: Plan) -> Result<Plan> {
    ensure!(
        PLANS.contains(&plan),
        "the plan {plan} cannot run on the CPU; those that can are {}",
        Plan::list(&PLANS)
    );
    Ok(if plan == Plan::Direct { plan } else { Plan::CombinedEntity })
}
