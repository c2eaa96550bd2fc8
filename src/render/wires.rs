//! Outlines of grid cells and colliders. A kernel turns them into instances of a wire mesh.

use glam::{UVec2, Vec3, Vec4};

use super::{Canvas, Facing, Instances, Look, Shape};
use crate::gpu::{Bindings, Buffer, Count, Shader, library};
use crate::spatial::{Collider, Colliders, Contact, Contacts, Grid, RawGrid};
use crate::world::{PoolColliders, PoolGrid, World};
use crate::{Result, gpu_struct};

gpu_struct! {
    pub(super) struct Wire { center: Vec3, color: u32, size: Vec3 }
}

impl Canvas<'_, '_> {
    /// Outlines a box around the origin that reaches `half` along each axis.
    pub fn outline(&mut self, half: Vec3, color: Vec4) -> Result<()> {
        let mesh = self.painter.wire_box.clone();
        self.draw(
            &Instances::one(),
            &Look { shape: Shape::Mesh(&mesh), stretch: half, color, ..Default::default() },
        )
    }

    /// Outlines the cells that a grid's last build put anything in, the brighter the fuller.
    pub fn cells<T>(&mut self, grid: &Grid<T>) -> Result<()> {
        self.raw_cells(&grid.raw)
    }

    /// The same for a world's grid.
    pub fn pool_cells<T>(&mut self, world: &World, grid: PoolGrid<T>) -> Result<()> {
        self.raw_cells(world.raw_grid(grid)?)
    }

    /// Outlines colliders in a colour for each lowest layer. Those in `contacts`, which are within
    /// this set, are lit.
    pub fn colliders(&mut self, colliders: &Colliders, contacts: Option<&Contacts>) -> Result<()> {
        self.raw_colliders(
            colliders,
            &Vec::from_iter(contacts.map(|contacts| (contacts, [true; 2]))),
        )
    }

    /// The same for a pool's colliders, lit by any contacts that they are in.
    pub fn pool_colliders<P>(&mut self, world: &World, colliders: PoolColliders<P>) -> Result<()> {
        let (colliders, searches) = world.collider_set(colliders)?;
        self.raw_colliders(colliders, &searches.collect::<Vec<_>>())
    }

    fn raw_cells(&mut self, grid: &RawGrid) -> Result<()> {
        let shader = Shader::new("wires")
            .declare::<Wire>()
            .import(grid.wgsl("grid"))
            .source(library!("render/cells.wgsl"));
        let wires = self.room_for_wires(&grid.count)?;
        let bindings = grid.bindings("grid").buffer("wires", &wires).count("count", &grid.count);
        self.recorder.dispatch(
            &shader.kernel(self.recorder.gpu(), "outline_cells")?,
            &grid.count,
            &bindings,
        )?;
        let mesh = match grid.desc.unit_cell {
            Some(_) => super::Mesh::wire_cell(self.recorder.gpu(), grid.cell_edges() / 2.0)?,
            None => self.painter.wire_box.clone(),
        };
        self.draw_wires(&wires, &grid.count, mesh)
    }

    fn raw_colliders(
        &mut self,
        colliders: &Colliders,
        searches: &[(&Contacts, [bool; 2])],
    ) -> Result<()> {
        let shader = Shader::new("wires")
            .declare::<Wire>()
            .declare::<Contact>()
            .import(Collider::wgsl())
            .source(library!("render/colliders.wgsl"));
        let (gpu, count) = (self.recorder.gpu().clone(), colliders.count());
        let wires = self.room_for_wires(count)?;
        let bindings =
            Bindings::new().buffer("wires", &wires).buffer("colliders", colliders.colliders());
        self.recorder.dispatch(
            &shader.kernel(&gpu, "outline_colliders")?,
            count,
            &bindings.clone().count("count", count),
        )?;
        for (contacts, ends) in searches {
            let count = Count::from(contacts.count());
            let bindings = bindings
                .clone()
                .buffer("contacts", contacts.contacts())
                .count("count", &count)
                .value("ends", &UVec2::from(ends.map(u32::from)));
            self.recorder.dispatch(&shader.kernel(&gpu, "light_contacts")?, &count, &bindings)?;
        }
        self.draw_wires(&wires, count, self.painter.wire_sphere.clone())
    }

    fn room_for_wires(&mut self, count: &Count) -> Result<Buffer<Wire>> {
        let gpu = self.recorder.gpu();
        let wires = self.painter.wires.next(|| Buffer::new(gpu, "wires", 0))?;
        wires.reserve(gpu, "wires", count.max()).map(|()| wires.clone())
    }

    fn draw_wires(&mut self, wires: &Buffer<Wire>, count: &Count, mesh: super::Mesh) -> Result<()> {
        let wires = Instances::of_buffer(wires, count, "center")?.size("size")?.color("color")?;
        self.draw(
            &wires,
            &Look {
                shape: Shape::Mesh(&mesh),
                facing: Facing::Along(Vec3::X),
                ..Default::default()
            },
        )
    }
}
