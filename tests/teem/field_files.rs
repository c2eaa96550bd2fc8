//! The files of chemists and scanners, and rows and digits that must not be lost.

use std::io::Write;

use teem::formats::{Frames, TableFile, parse_table, read_table_file};
use teem::glam::dvec3;
use teem::sims::Table;
use teem::spatial::UnitCell;

use crate::common::fails;
use crate::formats::{CLEAN, read};

fn read_file(name: &str, text: &str, frames: Frames) -> TableFile {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    read_table_file(&folder.path().join(name), Table::POINTS, frames)
        .unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

#[test]
fn files_of_chemists_and_scanners_equal_the_clean_table() {
    for (name, text) in [
        ("a.xyz", "2\nwater\nO 1.5 -2 300\nH 4 0.25 6\n"),
        ("a.XYZ", "\u{feff}\r\n  2 \r\n\r\nO\t1.5\t-2\t300\r\n\r\nH\t4\t0.25\t6\r\n\r\n"),
        (
            "a.xyz",
            "My molecule\n2\n\ni = 1, E = -17.2\n\nO 1.5 -2 3.0D+02 -0.8\nH 4 2.5*^-1 6 0.4\n",
        ),
        ("a.xyz", "2\n-76.4\n8 1.5 -2 300\n1 4 0.25 6\n"),
        ("a.xyz", "2\n9 9 9 9\nO 1.5 -2 300\nH 4 0.25 6\n"),
        ("a.xyz", "2\n9 9 9\n1.5 -2 300\n4 0.25 6\n"),
        ("a.xyz", "2;;;\nwater;;;\nO;1,5;-2;300\nH;4;0,25;6\n"),
        ("a.xyz", "2\nwater\nO, 1.5, -2, 300\nH, 4, 0.25, 6"),
        ("a.xyz", "2\nO 1.5 -2 300\nH 4 0.25 6\n"),
        (
            "a.extxyz",
            "2\nproperties=Z:I:1:forces:R:3:POS:R:3 note=\"a=b\"\n8 0 0 0 1.5 -2 300\n1 0 0 0 4 0.25 6\n",
        ),
        ("a.xyz", "1.5 -2 300 17\n4 0.25 6 18\n"),
        ("a.xyz", "1.5,-2,300,255,0,0\n4,0.25,6,0,255,0\n"),
        ("a.xyz", "1.5 -2 300 1 2 3 4\n4 0.25 6 1 2 3 4\n"),
        ("a.asc", "1.5 -2 300 1 2 3 0 0 1\n4 0.25 6 1 2 3 0 0 1\n"),
        ("a.xyz", "2\n1.5 -2 300 17\n4 0.25 6 18\n"),
        ("a.pts", "2\n1.5 -2 300 -1024 9 9 9\n4 0.25 6 -1000 9 9 9\n"),
        ("a.pts", "1\n1.5 -2 300 7\n0\n1\n4 0.25 6 7\n"),
        ("a.pts", "1.5 -2 300\n4 0.25 6\n"),
        ("a.dat", "1.5 -2 300\n4 0.25 6\n"),
    ] {
        let file = read_file(name, text, Frames::First);
        assert_eq!(
            (&file.frames[0].table.values[..], file.frames[0].unit_cell),
            (&CLEAN[..], None),
            "{text:?}"
        );
    }
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(b"x,y,z\n1.5,-2,300\n4,0.25,6\n").unwrap();
    let packed = packed.finish().unwrap();
    assert_eq!(read("a.CSV.gz", &packed).unwrap().values, CLEAN);
    fails(read("a.csv.gz", &packed[..packed.len() - 9]), &["not a whole gzip file"]);
}

#[test]
fn a_lattice_is_read_however_it_is_written() {
    let vectors = [dvec3(5.0, 0.0, 0.0), dvec3(1.0, 6.0, 0.0), dvec3(0.0, 0.5, 7.0)];
    for (comment, periodic) in [
        ("Lattice=\"5 0 0 1 6 0 0 0.5 7\"", [true; 3]),
        (
            "note=\"pbc=\\\"F F F\\\" x\" LATTICE = \"5.0 0 0  1 6 0  0 .5 7e0\" PBC=\"t t f\"",
            [true, true, false],
        ),
        (
            "pbc=[True, False, True] lattice=[[5, 0, 0], [1, 6, 0], [0, 0.5, 7]]",
            [true, false, true],
        ),
        ("it's a slab: Lattice={5 0 0 1 6 0 0 0.5 7} pbc='0 1 0'", [false, true, false]),
    ] {
        let file = read_file("a.xyz", &format!("1\n{comment}\nSi 0 0 0\n"), Frames::First);
        assert_eq!(file.frames[0].unit_cell, Some(UnitCell { vectors, periodic }), "{comment}");
    }
}

#[test]
fn later_frames_are_read_or_mentioned() {
    let text = "1\n\nH 1 2 3\n0\n\n2\nLattice=\"1 0 0 0 1 0 0 0 1\"\nH 1.5 -2 300\nH 4 0.25 6\n";
    let first = read_file("a.xyz", text, Frames::First);
    assert!(first.frames.len() == 1 && first.notices[0].contains("only the first"));
    let all = read_file("a.xyz", text, Frames::All);
    assert_eq!(Vec::from_iter(all.frames.iter().map(|frame| frame.table.values.len())), [3, 0, 6]);
    assert!(all.notices.is_empty() && all.frames[2].unit_cell.is_some());
}

#[test]
fn damaged_files_are_refused_with_their_line() {
    for (name, text, words) in [
        ("a.xyz", "3\n\nO 0 0 0\nH 1 0 0\n", "announces 3 rows, but there are 2"),
        ("a.xyz", "1\n\nO 0 0 0\nH 1 0 0\n", "line 4"),
        ("a.xyz", "2\n\nO 0 0 0\nH 1 0\n", "line 4: there are 3 fields"),
        ("a.xyz", "1\n\nO 0 nan 0\n", "line 3: y is NaN"),
        ("a.xyz", "1\nLattice=\"1 0 0\"\nO 0 0 0\n", "line 2: Lattice needs 9 numbers"),
        ("a.xyz", "1\nProperties=species:S:1:pos:R\nO 0 0 0\n", "line 2: Properties"),
        ("a.xyz", "18446744073709551615\n\nO 0 0 0\n", "cut short"),
        ("a.pts", "1\n0 0 0\n1 1 1\n", "line 3"),
        ("a.csv", "1,2,3,4\n", "4 columns without names"),
        ("a.csv", "", "it is empty"),
        ("a.xyz", "\n \n", "it is empty"),
        ("a.npy", "", "it is empty"),
    ] {
        fails(read(name, text), &[words]);
    }
}

#[test]
fn a_label_that_starts_like_a_comment_is_a_row() {
    let file = read_file(
        "a.csv",
        "name,x,y,z\n# by hand\n#1,1.5,-2,300\n#2,oops\n%b,4,0.25,6\n",
        Frames::First,
    );
    assert_eq!(file.frames[0].table.values, CLEAN);
    assert!(file.notices[0].ends_with("2 of them, from line 3 on"), "{:?}", file.notices);
    assert_eq!(read("a.csv", "x,y,z\n#1,0,0\n1.5,-2,300\n4,0.25,6\n").unwrap().values, CLEAN);
    fails(read("a.csv", "name,x,y,z\na,1,2,3\n#2,n/a,0,0\n"), &["line 3", "n/a"]);
    let commented = "name x y z\n# box 10 10\na 1.5 -2 300\nb 4 0.25 6\n";
    assert_eq!(read("a.txt", commented).unwrap().values, CLEAN);
}

#[test]
fn red_is_never_taken_for_a_radius() {
    let spheres = |text: &str| parse_table("a.csv".as_ref(), text.as_bytes(), Table::SPHERES);
    fails(spheres("x,y,z,r,g,b\n0,0,0,255,0,0\n"), &["red", "call the column of radii radius"]);
    assert_eq!(
        spheres("x,y,z,R,G,B,Radius\n1,2,3,255,0,0,4\n").unwrap().values,
        [1.0, 2.0, 3.0, 4.0]
    );
    assert_eq!(read("a.csv", "x,y,z,r,g,b\n1,2,3,255,0,0\n").unwrap().values, [1.0, 2.0, 3.0]);
}

#[test]
fn a_text_ply_keeps_its_digits_whatever_it_declares() {
    let ply = |body: &str| {
        let header = "ply\nformat ascii 1.0\nelement camera 1\nproperty list uchar int view\nelement vertex 2\n\
            property float x\nproperty float y\nproperty int z\nproperty uchar red\nend_header\n2 5 5\n";
        read("a.ply", format!("{header}{body}"))
    };
    let values =
        ply("500000.12 4100000.34 1 7.000\n\n500000.12 4100000.26 1.5\n255\n").unwrap().values;
    assert_eq!(values, [500_000.12, 4_100_000.34, 1.0, 500_000.12, 4_100_000.26, 1.5]);
    fails(ply("0 0 0\n1 1 1 1\n"), &["line 13", "vertex 0", "4 values"]);
    fails(ply("0 0 0 0\n1 one 1 1\n"), &["line 13: \"one\" is not a number"]);
    fails(ply("0 0 0 0\n"), &["cut short"]);
}
