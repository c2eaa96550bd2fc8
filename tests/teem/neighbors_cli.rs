//! The flags and files of `teem neighbors`, on cases worked by hand.

use std::io::Write;
use std::process::Stdio;

use crate::cli::Folder;

const CHAIN: &str = "2\nLattice=\"2 0 0 1 9 0 0 0 9\" pbc=\"T F F\"\nH 0 0 0\nH 4.5 0 0\n";

#[test]
fn cells_shifts_and_nearest_are_written_as_asked_on_both_back_ends() {
    let frames = format!("{CHAIN}2\n\nH 0 0 0\nH 0 1 0\n");
    let folder = Folder::with(&[
        ("a.xyz", CHAIN),
        ("frames.xyz", &frames),
        ("b.csv", "0,0\n3,4\n-1,0\n9,0\n"),
    ]);
    for backend in ["gpu", "cpu"] {
        for (arguments, table) in [
            (
                "a.xyz --radius 1.6 --with distance,shift",
                "i,j,distance,shift_a,shift_b,shift_c\n0,1,1.5,-3,0,0\n0,1,0.5,-2,0,0\n",
            ),
            ("a.xyz --radius 1 --full --with vector", "i,j,dx,dy,dz\n0,1,0.5,0,0\n1,0,-0.5,0,0\n"),
            ("a.xyz --radius 2.1", "i,j\n0,0\n0,1\n0,1\n1,1\n"),
            ("a.xyz --radius 5 --pbc 0,0,0 --with distance", "i,j,distance\n0,1,4.5\n"),
            (
                "a.xyz --radius 1 --cell=-5,0,0,0,5,0,0,0,5 --with shift",
                "i,j,shift_a,shift_b,shift_c\n0,1,1,0,0\n",
            ),
            (
                "b.csv --radius 1.5 --periodic 10,0 --with shift",
                "i,j,shift_a,shift_b,shift_c\n0,2,0,0,0\n0,3,-1,0,0\n2,3,-1,0,0\n",
            ),
            (
                "b.csv --nearest 1 --with distance,vector",
                "i,j,distance,dx,dy\n0,2,1,-1,0\n1,0,5,-3,-4\n2,0,1,1,0\n3,1,7.211102550927978,-6,4\n",
            ),
            (
                "b.csv --nearest 2 --radius 5.5 --periodic 10,0",
                "i,j\n0,2\n0,3\n1,0\n2,3\n2,0\n3,2\n3,0\n",
            ),
            ("frames.xyz --radius 1.2 --all-frames", "frame,i,j\n0,0,1\n1,0,1\n"),
        ] {
            let line = format!("neighbors {arguments} --backend {backend}");
            let output = folder.run(&format!("{line} --out -"));
            let said = String::from_utf8_lossy(&output.stderr);
            assert_eq!(String::from_utf8_lossy(&output.stdout), table, "{line}: {said}");
            let uses_lattice = arguments.contains(".xyz")
                && !arguments.contains("--pbc")
                && !arguments.contains("--cell");
            assert_eq!(said.contains("Lattice applies"), uses_lattice, "{line}: {said}");
            assert_eq!(folder.json(&line)["pairs"], table.lines().count() - 1, "{line}");
        }
    }
}

#[test]
fn an_npy_file_of_whole_numbers_is_signed() {
    let folder = Folder::with(&[("a.xyz", CHAIN)]);
    folder.json("neighbors a.xyz --radius 1 --with shift --out a.npy");
    let bytes = std::fs::read(folder.0.path().join("a.npy")).unwrap();
    assert_eq!(
        npyz::NpyFile::new(&bytes[..]).unwrap().into_vec::<i64>().unwrap(),
        [0, 1, -2, 0, 0]
    );
}

#[test]
fn tables_go_through_pipes_and_gzip() {
    let folder = Folder::with(&[]);
    let mut command = folder.command("neighbors - --radius 1 --out pairs.csv.gz");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"x,y\n0,0\n5,5\n0,0.5\n").unwrap();
    assert!(child.wait().unwrap().success());
    let packed = std::fs::File::open(folder.0.path().join("pairs.csv.gz")).unwrap();
    assert_eq!(
        std::io::read_to_string(flate2::read::GzDecoder::new(packed)).unwrap(),
        "i,j\n0,2\n"
    );
}

#[test]
fn auto_takes_the_cpu_for_a_small_search_unless_the_adapter_is_asked_for() {
    let folder = Folder::with(&[("a.csv", "x,y,r\n0,0,1\n")]);
    for (line, backend) in [
        ("TEEM_TUNING= neighbors a.csv --radius 1", "cpu"),
        ("TEEM_TUNING= collide a.csv", "cpu"),
        ("neighbors a.csv --radius 1 --plan cell-cell", "gpu"),
        ("TEEM_TUNING=hardware neighbors a.csv --radius 1", "gpu"),
    ] {
        assert_eq!(folder.json(line)["backend"], backend, "{line}");
    }
}

#[test]
fn flags_that_cannot_hold_are_refused_by_name() {
    let spheres = "1\nLattice=\"2 0 0 1 9 0 0 0 9\" Properties=pos:R:3:radius:R:1\n0 0 0 1\n";
    let folder = Folder::with(&[("a.xyz", CHAIN), ("s.xyz", spheres), ("b.csv", "0,0,0\n")]);
    for (line, words) in [
        ("neighbors b.csv --radius 6 --periodic 10,10,10 --with shift", "--cell"),
        ("neighbors b.csv --radius 1e30", "not 1e30"),
        ("neighbors b.csv --radius 1 --pbc 1,1,0", "--pbc needs --cell"),
        ("neighbors b.csv --radius 1 --cell 1,2,3", "9 numbers"),
        ("neighbors b.csv --radius 1 --with angle", "no \"angle\""),
        ("neighbors a.xyz --radius 1 --against s.xyz", "differ in their Lattice"),
        ("collide s.xyz", "not an upright box"),
        ("run life --set rule=345/2/4 --steps 1000000000000 --save a.cells", "only two states"),
    ] {
        let output = folder.run(line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(words), "{line}: {said}");
    }
}
