//! Where a picture is seen from.

use std::f32::consts::FRAC_PI_2;

use glam::camera::rh::proj::directx::{orthographic, perspective_infinite};
use glam::{EulerRot, Mat4, Quat, UVec2, Vec2, Vec3};

/// The angle from the bottom of a 3D picture to its top.
const FIELD_OF_VIEW: f32 = 0.65;

/// One frame's camera and clock. Make it from a [`Camera`], or from matrices of your own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// From the world to the eye's space, which looks along −z with y up.
    pub eye_from_world: Mat4,
    /// From there to clip space.
    pub projection: Mat4,
    /// The viewport in pixels.
    pub size: UVec2,
    /// The seconds by which the frame is earlier than the last step. Things that have a velocity
    /// are drawn where they were then, so that motion is smooth at any frame rate.
    pub lag: f32,
    /// Whether the built-in models draw their grid cells and colliders.
    pub shows_wires: bool,
}

/// A line of sight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// A unit vector along it.
    pub direction: Vec3,
}

/// A camera that can be moved as people expect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Camera {
    /// Looks straight at the plane z = 0, with x to the right and y up.
    Flat {
        /// The middle of the picture.
        center: Vec2,
        /// The width and height that are in it, whatever its shape.
        extent: Vec2,
    },
    /// Looks at a point in perspective, with y up.
    Orbit {
        /// The point.
        target: Vec3,
        /// How far away the eye is.
        distance: f32,
        /// Radians round the y axis, from +z.
        yaw: f32,
        /// Radians above the horizon.
        pitch: f32,
    },
}

impl View {
    /// With no lag and no wires.
    pub fn new(eye_from_world: Mat4, projection: Mat4, size: UVec2) -> Self {
        Self { eye_from_world, projection, size, lag: 0.0, shows_wires: false }
    }

    /// The line of sight through a place in the picture, from (−1, −1) at its bottom left to (1, 1).
    pub fn ray(&self, place: Vec2) -> Ray {
        let (world_from_eye, in_eye) = (
            self.eye_from_world.inverse(),
            self.projection.inverse().project_point3(place.extend(0.5)),
        );
        let (origin, direction) =
            if self.is_flat() { (in_eye.with_z(0.0), Vec3::NEG_Z) } else { (Vec3::ZERO, in_eye) };
        Ray {
            origin: world_from_eye.transform_point3(origin),
            direction: world_from_eye.transform_vector3(direction).normalize(),
        }
    }

    pub(super) fn is_flat(&self) -> bool {
        self.projection.z_axis.w == 0.0
    }
}

impl Ray {
    /// The cell that a flat camera's ray meets on a board of `size`. It may be beyond an edge.
    pub fn cell_on(&self, size: UVec2) -> glam::IVec2 {
        (self.origin.truncate() * Vec2::new(1.0, -1.0) + size.as_vec2() / 2.0).floor().as_ivec2()
    }

    /// Its point that is nearest to `point`.
    pub fn nearest_to(&self, point: Vec3) -> Vec3 {
        self.origin + self.direction * (point - self.origin).dot(self.direction)
    }
}

fn turned(yaw: f32, pitch: f32) -> Quat {
    Quat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0)
}

impl Camera {
    /// Shows all of a rectangle of this size around the origin, such as a board.
    pub fn facing(extent: Vec2) -> Self {
        Self::Flat { center: Vec2::ZERO, extent }
    }

    /// Shows all of a sphere of this radius around the origin, from a little above.
    pub fn around(radius: f32) -> Self {
        Self::Orbit {
            target: Vec3::ZERO,
            distance: radius / (FIELD_OF_VIEW / 2.0).sin(),
            yaw: 0.5,
            pitch: 0.3,
        }
    }

    /// Shows all of a cube that reaches `half` from the origin.
    pub fn around_cube(half: f32) -> Self {
        // Its nearest corner is at the bottom, and takes more of the picture than the top does.
        let mut camera = Self::around(1.5 * half);
        camera.fly(Vec2::ZERO, Vec3::NEG_Y * 0.04);
        camera
    }

    /// What it sees in a viewport of `size`.
    pub fn view(&self, size: UVec2) -> View {
        let pixels = size.max(UVec2::ONE).as_vec2();
        match *self {
            Self::Flat { center, extent } => {
                let (half, depth) = (
                    pixels * (extent / pixels).max_element() / 2.0,
                    4.0 * extent.max_element() + 1000.0,
                );
                View::new(
                    Mat4::from_translation(-center.extend(0.0)),
                    orthographic(-half.x, half.x, -half.y, half.y, -depth, depth),
                    size,
                )
            }
            Self::Orbit { target, distance, yaw, pitch } => {
                let turn = turned(yaw, pitch);
                let eye = Mat4::from_rotation_translation(turn, target + turn * Vec3::Z * distance);
                // A tall picture widens the angle, so that no less is seen across it.
                let angle =
                    2.0 * ((FIELD_OF_VIEW / 2.0).tan() * (pixels.y / pixels.x).max(1.0)).atan();
                View::new(
                    eye.inverse(),
                    perspective_infinite(angle, pixels.x / pixels.y, distance / 200.0),
                    size,
                )
            }
        }
    }

    /// Moves so that what was seen along `from` is seen along `to`.
    pub fn drag(&mut self, from: Ray, to: Ray) {
        match self {
            Self::Flat { center, .. } => *center += (from.origin - to.origin).truncate(),
            Self::Orbit { target, .. } => {
                *target += from.nearest_to(*target) - to.nearest_to(*target)
            }
        }
    }

    /// Comes `factor` times nearer. A flat camera keeps what is seen along `at` in its place.
    pub fn zoom(&mut self, factor: f32, at: Ray) {
        match self {
            Self::Flat { center, extent } => {
                let factor = factor.clamp(extent.max_element() / 1e9, extent.max_element() / 1e-3);
                (*center, *extent) =
                    (at.origin.truncate().lerp(*center, 1.0 / factor), *extent / factor);
            }
            Self::Orbit { distance, .. } => *distance = (*distance / factor).clamp(1e-3, 1e9),
        }
    }

    /// Goes round its target by these radians of yaw and pitch.
    pub fn orbit(&mut self, by: Vec2) {
        if let Self::Orbit { yaw, pitch, .. } = self {
            (*yaw, *pitch) = (*yaw + by.x, (*pitch + by.y).clamp(-FRAC_PI_2, FRAC_PI_2));
        }
    }

    /// Turns where it stands by `turn`, as in [`Camera::orbit`], and then moves by `travel` times
    /// its distance: right, up and backwards.
    pub fn fly(&mut self, turn: Vec2, travel: Vec3) {
        let Self::Orbit { yaw, pitch, .. } = *self else { return };
        let was_back = turned(yaw, pitch) * Vec3::Z;
        self.orbit(turn);
        if let Self::Orbit { target, distance, yaw, pitch } = self {
            *target += *distance * (was_back + turned(*yaw, *pitch) * (travel - Vec3::Z));
        }
    }
}
