//! The faces of a Wavefront OBJ file, as triangles.

use std::path::Path;

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use glam::{DVec3, Vec3};

use super::text::{number_in, shortened};
use super::{decode, lines};
use crate::{Error, Result};

/// Reads the faces of an OBJ file. A polygon becomes triangles, whether it is
/// convex or not. Normals, textures, materials, groups, points and lines are left out.
pub fn read_obj(path: impl AsRef<Path>) -> Result<Vec<[Vec3; 3]>> {
    let path = path.as_ref();
    let bytes = super::extension(path, &["obj"]).and_then(|_| super::read_bytes(path))?;
    triangles(&decode(&bytes)).map_err(|why| Error::Input(format!("{}: {why}", path.display())))
}

fn triangles(text: &str) -> Result<Vec<[Vec3; 3]>, String> {
    let (mut vertices, mut faces, mut statement) = (Vec::new(), Vec::new(), String::new());
    for (number, line) in lines(text) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        statement.extend([line.trim_end_matches('\\'), " "]);
        if line.ends_with('\\') {
            continue;
        }
        let mut words = statement.split_whitespace();
        let read = match words.next().unwrap_or_default() {
            "v" | "V" => vertex(words).map(|vertex| vertices.push(vertex)),
            "f" | "F" | "fo" => face(words, vertices.len()).map(|face| faces.push((number, face))),
            "surf" => Err("a curved surface must be exported as faces".to_owned()),
            _ => Ok(()),
        };
        read.map_err(|why| format!("line {number}: {why}"))?;
        statement.clear();
    }
    if faces.is_empty() {
        return Err("it has no faces, which are lines such as `f 1 2 3`".to_owned());
    }

    let mut triangles = Vec::with_capacity(faces.len());
    for (number, face) in faces {
        let corner = |&index: &usize| {
            vertices.get(index).copied().ok_or_else(|| {
                format!(
                    "line {number}: there is no vertex {} among the file's {}",
                    index + 1,
                    vertices.len()
                )
            })
        };
        add_polygon(&face.iter().map(corner).collect::<Result<Vec<_>, _>>()?, &mut triangles);
    }
    Ok(triangles)
}

fn vertex<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<[f64; 3], String> {
    let mut next = |name| {
        let number = number_in(words.next().ok_or(format!("the vertex has no {name}"))?, name)?;
        match number.abs() <= 1e15 {
            true => Ok(number),
            false => Err(format!("{name} is {number:e}, but scenery takes numbers up to 1e15")),
        }
    };
    Ok([next("x")?, next("y")?, next("z")?])
}

/// Its vertices, counted from 0. A negative number counts back from the `so_far` before it.
fn face<'a>(words: impl Iterator<Item = &'a str>, so_far: usize) -> Result<Vec<usize>, String> {
    let corner = |word: &str| {
        let index = match word.split('/').next().unwrap_or_default().parse::<isize>() {
            Ok(0) | Err(_) => None,
            Ok(number @ 1..) => Some(number as usize - 1),
            Ok(number) => so_far.checked_add_signed(number),
        };
        index.ok_or_else(|| {
            format!("{:?} names no vertex: they count from 1, or back from -1", shortened(word))
        })
    };
    let corners = words.map(corner).collect::<Result<Vec<_>, _>>()?;
    match corners.len() {
        count @ ..3 => Err(format!("the face has {count} vertices, but needs 3")),
        _ => Ok(corners),
    }
}

fn add_polygon(corners: &[[f64; 3]], triangles: &mut Vec<[Vec3; 3]>) {
    let (mut flat, mut indices) = (Vec::new(), Vec::<usize>::new());
    if corners.len() > 3 && project3d_to_2d(corners, corners.len(), &mut flat) {
        Earcut::new().earcut(flat, &[], &mut indices);
    }
    if indices.is_empty() {
        indices.extend((2..corners.len()).flat_map(|last| [0, last - 1, last]));
    }
    let corner = |index: usize| DVec3::from(corners[index]).as_vec3();
    triangles.extend(indices.as_chunks().0.iter().map(|triangle| triangle.map(corner)));
}
