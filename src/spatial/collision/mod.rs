//! Spheres and circles of any mix of sizes: contacts, swept tests, rays and nearest neighbours.

mod collider;
mod colliders;
mod contacts;
mod overlap_search;

pub use collider::{Collider, Contact};
pub use colliders::{ColliderDesc, Colliders};
pub use contacts::Contacts;
pub use overlap_search::{OverlapSearch, Sphere};
