//! Searches of scenery on the CPU.

use glam::{Quat, Vec3, Vec4Swizzles};

use crate::spatial::Body;
use crate::spatial::scenery::{Node, Primitive};

const ROUNDING: f32 = 1.0 / (1 << 21) as f32;
const TINY: f32 = 1.0 / (1u64 << 60) as f32;

/// One body that stands still at the origin. Its searches are those that a kernel has.
#[derive(Clone)]
pub struct Scenery(pub Body);

/// A point on scenery.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SceneryHit {
    /// The obstacle's place in its body.
    pub obstacle: u32,
    /// From the start of the search. Inside a solid, the distance to the nearest point is negative.
    pub distance: f32,
    /// Where it is.
    pub point: Vec3,
    /// The way out of the surface there.
    pub normal: Vec3,
}

impl Scenery {
    /// The nearest point, if any is within `max_distance`.
    pub fn nearest(&self, position: Vec3, max_distance: f32) -> Option<SceneryHit> {
        let entry = |node: &Node| {
            let margin = 8.0 * ROUNDING * position.abs().max_element();
            let distance =
                ((node.low - position).max(position - node.high) - margin).max(Vec3::ZERO).length();
            if distance > 0.0 { distance } else { f32::MIN }
        };
        let test = |it: &Primitive, _, _| Some(surface(it, position, rounding(it, position)));
        self.first(0, max_distance, &entry, &test)
    }

    /// Where a sphere first touches it, on a path of up to `length` along the unit vector `direction`.
    /// With a radius of 0 that is a ray.
    pub fn sweep(
        &self,
        origin: Vec3,
        direction: Vec3,
        length: f32,
        radius: f32,
    ) -> Option<SceneryHit> {
        let margin = radius + 8.0 * ROUNDING * origin.abs().max_element();
        let slope =
            Vec3::select(direction.abs().cmplt(Vec3::splat(TINY)), Vec3::splat(TINY), direction)
                .recip();
        let entry = |node: &Node| {
            let [low, high] =
                [node.low - margin, node.high + margin].map(|side| (side - origin) * slope);
            let entry = low.min(high).max_element().max(0.0);
            if entry <= low.max(high).min_element() { entry } else { f32::INFINITY }
        };
        let test =
            |it: &Primitive, start, limit| advance(it, (origin, direction), start..limit, radius);
        self.first(0, length.min(f32::MAX), &entry, &test)
    }

    /// Where a sphere ends that is sent from `start` to `end` and slides along what it meets, and the
    /// last surface that it touched.
    pub fn slide(&self, start: Vec3, end: Vec3, radius: f32) -> (Vec3, Option<SceneryHit>) {
        let (mut position, mut wanted, mut last, mut is_swept) =
            (start, end, None::<SceneryHit>, false);
        for turn in 0..8 {
            let (direction, length) = (wanted - start).normalize_and_length();
            let hit = match is_swept {
                true => self.nearest(wanted, if turn < 2 { radius } else { 0.99 * radius }),
                false => self.sweep(start, direction, length, radius / 2.0),
            };
            match hit {
                None if is_swept => break,
                None => position = wanted,
                Some(hit) => {
                    if turn == 0 {
                        position = start + direction * hit.distance;
                    }
                    let earlier = last.replace(hit).unwrap_or_default().normal;
                    let facing = hit.normal.dot(earlier);
                    let way = match facing < 0.0 && facing > -0.999 {
                        true => (hit.normal - facing * earlier) / (1.0 - facing * facing),
                        false => hit.normal,
                    };
                    wanted += way * (radius - (wanted - hit.point).dot(hit.normal));
                }
            }
            is_swept = hit.is_none();
        }
        (position, last)
    }

    /// The hit with the least distance up to `limit`, below the node at the vector `place`.
    fn first(
        &self,
        place: usize,
        limit: f32,
        entry: &impl Fn(&Node) -> f32,
        test: &impl Fn(&Primitive, f32, f32) -> Option<SceneryHit>,
    ) -> Option<SceneryHit> {
        let vectors =
            |first: usize, count: usize| bytemuck::cast_slice(&self.0.0.vectors[first..][..count]);
        let node_at = |place| bytemuck::pod_read_unaligned::<Node>(vectors(place, 2));
        let (node, mut best) = (node_at(place), None::<SceneryHit>);
        let (start, first) = (entry(&node), place + node.offset as usize);
        if start > limit {
            return None;
        }
        if node.count == Node::BRANCH {
            let is_swapped = entry(&node_at(first + 2)) < entry(&node_at(first));
            for child in if is_swapped { [first + 2, first] } else { [first, first + 2] } {
                best =
                    self.first(child, best.map_or(limit, |hit| hit.distance), entry, test).or(best);
            }
            return best;
        }
        for place in (first..).step_by(4).take(node.count as usize) {
            let limit = best.map_or(limit, |hit| hit.distance);
            let hit = test(&bytemuck::pod_read_unaligned(vectors(place, 4)), start, limit);
            best = hit.filter(|hit| hit.distance <= limit).or(best);
        }
        best
    }
}

fn rounding(it: &Primitive, origin: Vec3) -> f32 {
    ROUNDING * it.magnitude.max(origin.abs().max_element())
}

/// Newton's method on the distance, which never passes the first contact with a convex shape.
fn advance(
    it: &Primitive,
    (origin, direction): (Vec3, Vec3),
    span: std::ops::Range<f32>,
    radius: f32,
) -> Option<SceneryHit> {
    let (rounding, mut t, mut hit) = (rounding(it, origin), span.start, SceneryHit::default());
    for _ in 0..32 {
        let position = origin + t * direction;
        hit = surface(it, position, rounding);
        let (closing, gap) =
            (-hit.normal.dot(direction), hit.distance - radius.max(2.0 * rounding));
        if gap <= rounding + ROUNDING * position.abs().max_element() && (t > 0.0 || closing > 0.0) {
            let distance = (t + (hit.distance - radius) / closing.max(1.0 / 1024.0)).max(0.0);
            let point = hit.point + (distance - t) * (direction + closing * hit.normal);
            return Some(SceneryHit { distance, point, ..hit });
        }
        if closing <= 0.0 || gap > (span.end - t) * closing {
            return None;
        }
        t += gap / closing;
    }
    Some(SceneryHit { distance: t, ..hit })
}

fn surface(it: &Primitive, position: Vec3, rounding: f32) -> SceneryHit {
    let Primitive { a, b, c, d, obstacle, .. } = *it;
    let along = |start: Vec3, end: Vec3| {
        ((position - start).dot(end - start) / start.distance_squared(end).max(TINY * TINY))
            .clamp(0.0, 1.0)
    };
    let from_segment =
        |start: Vec3, end: Vec3| position - start - (end - start) * along(start, end);
    let across = || Vec3::new(a.y - b.y, b.x - a.x, 0.0).normalize_or(Vec3::X);
    let (normal, distance) = match it.kind {
        Primitive::PLANE => (d, (position - a).dot(d)),
        Primitive::BOX => {
            let rotation = Quat::from_vec4(c);
            let local = rotation.conjugate() * (position - a);
            let beyond = local.abs() - b;
            let outside = beyond.max(Vec3::ZERO);
            let normal = outside.normalize_or(Vec3::AXES[beyond.max_position()]);
            (
                rotation * Vec3::select(local.cmplt(Vec3::ZERO), -normal, normal),
                outside.length() + beyond.max_element().min(0.0),
            )
        }
        Primitive::CAPSULE => {
            let apart = from_segment(a, b);
            (apart.try_normalize().unwrap_or_else(across), apart.length() - c.x)
        }
        _ => {
            let edges = [(a, b), (b, c.xyz()), (c.xyz(), a)];
            let apart = edges.map(|(start, end)| from_segment(start, end)).into_iter();
            let apart = apart
                .min_by(|p, q| p.length_squared().total_cmp(&q.length_squared()))
                .unwrap_or_default();
            let is_within =
                |(start, end): (Vec3, Vec3)| (end - start).cross(position - start).dot(d) > 0.0;
            let is_over_face = edges.into_iter().all(is_within) && along(a, b).fract() > 0.0;
            let height = apart.dot(d);
            match is_over_face
                || d != Vec3::ZERO && (apart - height * d).abs().max_element() < rounding
            {
                true => (if height < 0.0 { -d } else { d }, height.abs()),
                false => (apart.try_normalize().unwrap_or_else(across), apart.length()),
            }
        }
    };
    SceneryHit { obstacle, distance, point: position - distance * normal, normal }
}
