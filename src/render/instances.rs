//! Where the things to draw lie in a simulation's buffers.

use std::ops::Range;

use glam::{Quat, UVec2, Vec2, Vec3, Vec4};
use wgpu::VertexFormat::{self, Float32, Float32x2, Float32x3, Float32x4, Uint32, Unorm8x4};

use super::painter::Amount;
use crate::entities::Flag;
use crate::error::ensure;
use crate::gpu::{Bindings, Buffer, Column, Count, GpuType, Layout, LayoutKind, Shader, library};
use crate::world::{Pool, PoolName, World};
use crate::{Error, Result, gpu_struct};

/// Things to draw, by the names of their fields. Making it costs nothing, so make it each frame,
/// after the steps: a pool moves when it grows.
#[derive(Clone)]
pub struct Instances {
    pub(super) records: Option<Records>,
    /// Each with the WGSL that takes it from `read` into the instance `it`.
    pub(super) attributes: Vec<(&'static str, VertexFormat, u32)>,
    pub(super) amount: Amount,
    /// The pool that they are, with its struct.
    pub(super) pool: Option<(PoolName, &'static Layout)>,
    pub(super) fading: Vec2,
}

#[derive(Clone)]
pub(super) struct Records {
    pub words: Buffer<u32>,
    /// The byte at which the first starts.
    pub start: u64,
    pub stride: u32,
    /// The name, the type and the byte of each field.
    fields: Vec<(&'static str, &'static Layout, u32)>,
}

/// The types that a field may have, and what is done with each.
type Role = &'static [(&'static Layout, VertexFormat, &'static str)];

const POSITION: Role = &[
    (Vec3::LAYOUT, Float32x3, "it.position = read.xyz"),
    (Vec2::LAYOUT, Float32x2, "it.position = read.xyz"),
];
const VELOCITY: Role = &[
    (Vec3::LAYOUT, Float32x3, "it.velocity = read.xyz"),
    (Vec2::LAYOUT, Float32x2, "it.velocity = read.xyz"),
];
const SIZE: Role = &[
    (f32::LAYOUT, Float32, "it.size = read.xxx"),
    (Vec3::LAYOUT, Float32x3, "it.size = read.xyz"),
];
const OPACITY: Role = &[(f32::LAYOUT, Float32, "it.color.a *= read.x")];
const COLOR: Role = &[
    (Vec4::LAYOUT, Float32x4, "it.color *= read"),
    (Vec3::LAYOUT, Float32x3, "it.color *= read"),
    (u32::LAYOUT, Unorm8x4, "it.color *= read"),
];

const ROTATION: Role = &[
    (Quat::LAYOUT, Float32x4, "it.rotation = read"),
    (f32::LAYOUT, Float32, "it.rotation = rotation_about(vec3(0.0, 0.0, 1.0), read.x)"),
];
const END: Role = &[
    (Vec3::LAYOUT, Float32x3, "it.end = read.xyz"),
    (Vec2::LAYOUT, Float32x2, "it.end = read.xyz"),
];
const TIME: Role =
    &[(f32::LAYOUT, Float32, "it.color.a *= 1.0 - (manner.fading.x - read.x) * manner.fading.y")];

gpu_struct! {
    /// Where a kernel finds instances. Each field is its first word and how many it has, which may be 0.
    struct InstanceLayout {
        position: UVec2,
        velocity: UVec2,
        size: UVec2,
        color: UVec2,
        start: u32,
        stride: u32,
        is_pool: u32,
    }
}

/// The fields of `T`, each at the byte that `place` gives it.
fn fields_of<T: GpuType>(
    mut place: impl FnMut(&Layout) -> usize,
) -> Vec<(&'static str, &'static Layout, u32)> {
    let fields = if let LayoutKind::Struct(_, fields) = T::LAYOUT.shape { fields } else { &[] };
    fields
        .iter()
        .map(|field| {
            (field.name.trim_start_matches("r#"), field.layout, place(field.layout) as u32)
        })
        .collect()
}

impl Instances {
    /// One thing at the origin, for [`Look::offset`](super::Look::offset) to place.
    pub fn one() -> Self {
        let amount = Amount::First(1.into());
        Self { records: None, attributes: Vec::new(), amount, pool: None, fading: Vec2::ZERO }
    }

    /// The enabled entities of a pool, at their `Vec2` or `Vec3` field `position`.
    pub fn of_pool<T: GpuType>(world: &World, pool: Pool<T>, position: &str) -> Result<Self> {
        Self::unplaced(world, pool)?.with(position, POSITION)
    }

    pub(super) fn unplaced<T: GpuType>(world: &World, pool: Pool<T>) -> Result<Self> {
        // A pool has no padding, and its numbers follow its tag.
        let mut end = 4;
        let fields = fields_of::<T>(|field| {
            let start = end;
            end += 4 * field.leaves().len();
            start
        });
        let mut instances = Self::over(&world.tags(pool)?, fields)?;
        instances.attributes.push(("it.is_shown = read.x < ENTITY_DISABLED", Uint32, 0));
        Ok(Self { pool: Some((pool.name(), T::LAYOUT)), ..instances })
    }

    /// The first `count` structs of a buffer, at their `Vec2` or `Vec3` field `position`.
    pub fn of_buffer<T: GpuType>(
        buffer: &Buffer<T>,
        count: impl Into<Count>,
        position: &str,
    ) -> Result<Self> {
        let mut end = 0;
        Self::over(&Column::first(buffer, count)?, fields_of::<T>(|field| field.place(&mut end)))?
            .with(position, POSITION)
    }

    /// Plain positions, in any buffer.
    pub fn at<P: crate::spatial::Position>(positions: &Column<P>) -> Result<Self> {
        Self::over(positions, vec![("position", P::LAYOUT, 0)])?.with("position", POSITION)
    }

    fn over<T>(
        column: &Column<T>,
        fields: Vec<(&'static str, &'static Layout, u32)>,
    ) -> Result<Self> {
        let words = column.words.clone();
        ensure!(
            words.raw().usage().contains(wgpu::BufferUsages::VERTEX),
            "a buffer to draw from must be made with the usage VERTEX"
        );
        let records = Records {
            words,
            start: 4 * u64::from(column.offset),
            stride: 4 * column.stride,
            fields,
        };
        Ok(Self {
            records: Some(records),
            amount: Amount::First(column.count.clone()),
            ..Self::one()
        })
    }

    /// Colours them by a `Vec3`, a `Vec4`, or a `u32` of red, green, blue and alpha from its lowest byte up.
    pub fn color(self, field: &str) -> Result<Self> {
        self.with(field, COLOR)
    }

    /// Multiplies their alpha by an `f32`.
    pub fn opacity(self, field: &str) -> Result<Self> {
        self.with(field, OPACITY)
    }

    /// Sizes them by an `f32` radius, or by a `Vec3` for the three axes of a mesh.
    pub fn size(self, field: &str) -> Result<Self> {
        self.with(field, SIZE)
    }

    /// Turns them by a `Vec2` or `Vec3`, and moves them smoothly between steps.
    pub fn velocity(self, field: &str) -> Result<Self> {
        self.with(field, VELOCITY)
    }

    /// Turns meshes and sprites by a `Quat`, or by an `f32` of radians about z.
    pub fn rotation(self, field: &str) -> Result<Self> {
        self.with(field, ROTATION)
    }

    /// The `Vec2` or `Vec3` at which each [`Shape::Line`](super::Shape::Line) ends.
    pub fn end(self, field: &str) -> Result<Self> {
        self.with(field, END)
    }

    /// Fades each out over `seconds` from the time in its `field`.
    pub(super) fn fading(self, field: &str, now: f32, seconds: f32) -> Result<Self> {
        Self { fading: Vec2::new(now, seconds.recip()), ..self }.with(field, TIME)
    }

    /// Leaves them out of what [`Painter::pick`](super::Painter::pick) finds.
    pub fn unpickable(self) -> Self {
        Self { pool: None, ..self }
    }

    /// Functions that read instances in a kernel, as `name`.
    pub(super) fn wgsl(name: &str) -> Shader {
        (Shader::new("instances").declare::<InstanceLayout>().declare::<super::painter::Sight>())
            .define("ENTITY_DISABLED", Flag::Disabled as u32)
            .source(library!("render/sight.wgsl"))
            .source(library!("render/read_instances.wgsl").instance(name))
    }

    /// The bindings for those, but for `sight`.
    pub(super) fn bindings(&self, name: &str) -> Result<Bindings> {
        let none = || Error::Input("this needs instances of a pool or of a buffer".into());
        let records = self.records.as_ref().ok_or_else(none)?;
        let [position, velocity, size, color] = [POSITION, VELOCITY, SIZE, COLOR].map(|role| {
            let plays = |wgsl| role.iter().any(|(.., same_role)| wgsl == same_role);
            let found = self.attributes.iter().find(|(wgsl, ..)| plays(wgsl));
            found.map_or(UVec2::ZERO, |(_, format, byte)| {
                UVec2::new(*byte, format.size() as u32) / 4
            })
        });
        let (start, stride) = ((records.start / 4) as u32, records.stride / 4);
        let is_pool = self.attributes.iter().any(|(_, format, _)| *format == Uint32).into();
        let layout = InstanceLayout { position, velocity, size, color, start, stride, is_pool };
        Ok(Bindings::new()
            .buffer(format!("{name}_words"), &records.words)
            .value(format!("{name}_layout"), &layout))
    }

    /// Draws only these of a buffer's structs.
    pub fn only(self, ranges: impl IntoIterator<Item = Range<u32>>) -> Self {
        let Amount::First(count) = &self.amount else { return self };
        let mut joined: Vec<Range<u32>> = Vec::new();
        for range in ranges
            .into_iter()
            .map(|range| range.start..range.end.min(count.max()))
            .filter(|range| !range.is_empty())
        {
            match joined.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => joined.push(range),
            }
        }
        Self { amount: Amount::Ranges(joined), ..self }
    }

    fn with(mut self, name: &str, role: Role) -> Result<Self> {
        let fields = self.records.as_ref().map_or(&[][..], |records| &records.fields);
        let found =
            fields.iter().filter(|field| field.0 == name).find_map(|&(_, layout, offset)| {
                role.iter()
                    .find(|(suits, ..)| *suits == layout)
                    .map(|&(_, format, wgsl)| (wgsl, format, offset))
            });
        let attribute = found.ok_or_else(|| {
            let types: Vec<_> = role.iter().map(|(layout, ..)| layout.name()).collect();
            let fields: Vec<_> = fields
                .iter()
                .map(|(name, layout, _)| format!("{name}: {}", layout.name()))
                .collect();
            Error::Input(format!(
                "there is no field `{name}` of the type {} to draw by; there are {}",
                types.join(" or "),
                fields.join(", ")
            ))
        })?;
        self.attributes.retain(|(wgsl, ..)| role.iter().all(|(.., same_role)| wgsl != same_role));
        self.attributes.push(attribute);
        Ok(self)
    }
}
