//! Rows of numbers: what points, spheres and most models' states are outside the GPU.

use glam::DVec3;

use crate::spatial::Sphere;

/// The sets of columns that a table may have, the fullest first.
pub type Schema = &'static [&'static [&'static str]];

/// Rows of finite numbers under named columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The names of the columns.
    pub columns: &'static [&'static str],
    /// The numbers, row after row.
    pub values: Vec<f64>,
}

impl Table {
    /// Points in 3D or 2D.
    pub const POINTS: Schema = &[&["x", "y", "z"], &["x", "y"]];
    /// Spheres or circles.
    pub const SPHERES: Schema = &[&["x", "y", "z", "r"], &["x", "y", "r"]];

    /// A table of `rows`, each as long as `columns`.
    pub fn of<const N: usize>(
        columns: &'static [&'static str],
        rows: impl Iterator<Item = [f32; N]>,
    ) -> Self {
        Self { columns, values: rows.flatten().map(f64::from).collect() }
    }

    /// The rows.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.values.chunks_exact(self.columns.len())
    }

    /// 3 if there is a column z, and otherwise 2.
    pub fn dimensions(&self) -> usize {
        if self.columns.contains(&"z") { 3 } else { 2 }
    }

    /// The position that each row starts with.
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        let has_z = self.dimensions() == 3;
        self.rows().map(move |row| DVec3::new(row[0], row[1], if has_z { row[2] } else { 0.0 }))
    }

    /// Each row's position, with its last number as the radius.
    pub fn spheres(&self) -> impl Iterator<Item = Sphere> {
        self.points()
            .zip(self.rows())
            .map(|(center, row)| Sphere { center, radius: row[row.len() - 1] })
    }
}
