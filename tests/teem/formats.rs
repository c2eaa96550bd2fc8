use teem::formats::{read_settings, read_table, write_pairs, write_table, write_whole};
use teem::sims::Table;

use crate::common::fails;

pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> teem::Result<Table> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read_table(&folder.path().join(name), Table::POINTS)
}

pub const CLEAN: [f64; 6] = [1.5, -2.0, 300.0, 4.0, 0.25, 6.0];

#[test]
fn tables_as_people_save_them_equal_the_clean_one() {
    for text in [
        "x,y,z\n1.5,-2,300\n4,0.25,6\n",
        "1.5,-2,3e2\n4,.25,+6",
        "\u{feff}X,Y,Z\r\n1.5,-2,300\r\n4,0.25,6\r\n",
        "x,y,z\r1.5,-2,300\r4,0.25,6\r",
        "sep=;\nx;y;z\n1,5;-2;300\n4;0,25;6\n",
        "1,5;-2;300\n4;0,25;6\n",
        "x\ty\tz\n1,5\t-2\t300\n4\t0,25\t6\n",
        "  1.5   -2 \t300\n  4.0  0.25  6  \n",
        "1,5 -2,0 300,0\n4,0 0,25 6,0\n",
        "\"x\",\"y\",\"z\"\n\"1.5\",\"-2\",\"300\"\n\"4\",\"0.25\",\"6\"\n",
        "x,y,z\n\"1,5\",-2,300\n4,\"0,25\",6\n",
        "x, y, z\n1.5, -2, 300\n4, 0.25, 6\n",
        ",Z (m),note,x [m],y\n0,300,\"a, b\nc\",1.5,-2\n1,6,,4,0.25\n",
        "Survey of 2024,,\n,,\nx,y,z\n\n1.5,-2,300\n,,\n4,0.25,6\n\n\n",
        "Scan 12 of 14\n\nx y z\n1.5 -2 300\n4 0.25 6\n",
        "My points\n1.5,-2,300\n4,0.25,6\n",
        "# made by a script, 1, 2\n1.5,-2,300,\n% half way\n4,0.25,6,\n",
        "# z y x\n300 -2 1.5\n6 0.25 4\n",
        "# the x and y of each\n1.5 -2 300\n4 0.25 6\n",
    ] {
        assert_eq!(
            read("points.CSV", text).unwrap_or_else(|error| panic!("{text:?}: {error}")).values,
            CLEAN,
            "{text:?}"
        );
    }
    let utf16 = "\u{feff}x\ty\tz\r\n1.5\t-2\t300\r\n4\t0.25\t6\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    assert_eq!(read("points.txt", utf16.collect::<Vec<_>>()).unwrap().values, CLEAN);
    assert_eq!(
        read("points.csv", b"x,y,z,H\xf6he\n1.5,-2,300,1\n4,0.25,6,1\n").unwrap().values,
        CLEAN
    );
    assert_eq!(
        read("points.csv", "y,x\n1,2\n").unwrap(),
        Table { columns: &["x", "y"], values: vec![2.0, 1.0] }
    );
    assert!(
        ["x,y,z\n", "# x y z\n"]
            .iter()
            .all(|text| read("points.csv", text).unwrap().values.is_empty())
    );
}

#[test]
fn bad_tables_are_refused_with_their_line() {
    for (text, words) in [
        ("x,y,z\n1,2,3\n\n\n4,5\n", &["line 5", "2 fields"][..]),
        ("1,2,3\r\n4,5,6,7\r\n", &["line 2", "4 fields"]),
        ("1,2\n4,5,6\n", &["line 2", "3 fields"]),
        ("1,abc,3\n4,5,6\n", &["line 1", "y is \"abc\""]),
        ("x,y,z\n1,,3\n", &["line 2", "y is \"\""]),
        ("x,y,z\n1,2,3\n#N/A,5,6\n", &["line 3", "#N/A"]),
        ("x,y,z\n1,2,3\nx,y,z\n", &["line 3"]),
        ("nan,nan,nan\n1,2,3\n", &["line 1", "NaN"]),
        ("x,y,z\n1,2,-inf\n", &["line 2", "z is -inf"]),
        ("a,b,c\n1,2,3\n", &["a, b, c", "x, y, z"]),
        ("x,y,X\n1,2,3\n", &["more than one", "x"]),
        ("x,y,Z_m\n1,2,3\n", &["z_m", "third coordinate"]),
        ("7,1,2,3\n", &["4 columns"]),
        ("x;y\n1.234;2,5\n", &["unclear", "2,5"]),
        ("x,y\n\"1,234\",5\n", &["unclear", "thousands"]),
        ("hello\n", &["no numbers"]),
    ] {
        fails(read("points.csv", text), &[words, &["points.csv"]].concat());
    }
    fails(read("points.xlsx", ""), &["points.xlsx", ".csv"]);
}

fn npy(descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{{'descr': '{descr}', 'fortran_order': {}, 'shape': {shape}, }}",
        if fortran { "True" } else { "False" }
    );
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

#[test]
fn npy_of_any_ordinary_type_and_order() {
    assert_eq!(
        read(
            "a.npy",
            npy(
                "<f4",
                false,
                "(2, 3)",
                CLEAN.map(|value| (value as f32).to_le_bytes()).as_flattened()
            )
        )
        .unwrap()
        .values,
        CLEAN
    );
    assert_eq!(
        read(
            "a.npy",
            npy(
                ">f8",
                true,
                "(2, 3)",
                [0, 3, 1, 4, 2, 5].map(|index| CLEAN[index].to_be_bytes()).as_flattened()
            )
        )
        .unwrap()
        .values,
        CLEAN
    );
    assert_eq!(
        read("a.npy", npy(">i2", false, "(1, 2)", &[0xff, 0xfe, 1, 0])).unwrap().values,
        [-2.0, 256.0]
    );
    assert_eq!(
        read("a.npy", npy("<f2", false, "(1, 2)", &[0, 0x3c, 0, 0xc0])).unwrap().values,
        [1.0, -2.0]
    );
    fails(read("a.npy", npy("<f4", false, "(1000000000000, 3)", &[0; 12])), &["cut short"]);
    fails(read("a.npy", npy("<f4", false, "(2, 3)", &[0; 12])), &["cut short"]);
    fails(read("a.npy", npy("<f4", false, "(6,)", &[0; 24])), &["shape [6]"]);
    fails(read("a.npy", npy("<c8", false, "(1, 2)", &[0; 16])), &["c8"]);
    fails(
        read(
            "a.npy",
            npy(
                "<f4",
                false,
                "(2, 2)",
                [0.0, 0.0, 0.0, f32::NAN].map(f32::to_le_bytes).as_flattened(),
            ),
        ),
        &["row 1", "y is NaN"],
    );
    fails(read("a.npy", "x,y\n"), &["not an NPY"]);
    fails(read("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}"), &["cut short", "header"]);
}

#[test]
fn ply_in_text_and_binary() {
    let header = |format, count| {
        format!(
            "ply\nformat {format} 1.0\ncomment a scan\nelement vertex {count}\nproperty uchar red\nproperty float z\nproperty float x\nproperty double y\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
        )
    };
    assert_eq!(
        read("a.ply", header("ascii", 2) + "9 300 1.5 -2\n9 6 4 0.25\n3 0 1 1\n").unwrap().values,
        CLEAN
    );
    let vertex = |row: &[f64]| {
        [
            &[9][..],
            &(row[2] as f32).to_be_bytes(),
            &(row[0] as f32).to_be_bytes(),
            &row[1].to_be_bytes(),
        ]
        .concat()
    };
    let binary =
        [header("binary_big_endian", 2).into_bytes(), vertex(&CLEAN), vertex(&CLEAN[3..])].concat();
    assert_eq!(read("a.ply", &binary).unwrap().values, CLEAN);
    fails(read("a.ply", &binary[..binary.len() - 1]), &["not a whole PLY"]);
    fails(read("a.ply", header("ascii", 2_000_000_000)), &["cut short"]);
}

#[test]
fn what_is_written_reads_back_to_the_bit() {
    let (folder, rows) =
        (tempfile::tempdir().unwrap(), [[0.1f32, -1e-20, 3e30], [1.0 / 3.0, 0.0, 16_777_216.0]]);
    for name in ["a.csv", "a.tsv", "a.txt", "a.npy"] {
        write_table(&folder.path().join(name), &Table::of(Table::POINTS[0], rows.into_iter()))
            .unwrap();
        let values = read_table(&folder.path().join(name), Table::POINTS).unwrap().values;
        assert!(values.iter().map(|&value| value as f32).eq(rows.into_iter().flatten()), "{name}");
    }
    write_pairs(&folder.path().join("pairs.csv"), &[[0, 1], [2, 4_000_000_000]]).unwrap();
    assert_eq!(
        std::fs::read_to_string(folder.path().join("pairs.csv")).unwrap(),
        "i,j\n0,1\n2,4000000000\n"
    );
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.csv");
    std::fs::write(&path, "old").unwrap();
    fails(
        write_whole(&path, |file| {
            file.write_all(&vec![0; 3 << 20]).and(Err(std::io::ErrorKind::StorageFull.into()))
        }),
        &["kept.csv"],
    );
    assert_eq!(
        (std::fs::read_to_string(&path).unwrap(), folder.path().read_dir().unwrap().count()),
        ("old".to_owned(), 1)
    );
}

#[test]
fn settings_know_their_lines() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.toml");
    std::fs::write(
        &path,
        "\u{feff}# wide\r\nbox = 1_000\r\n\r\n[boids]\r\ncell_width = [1, 1.5, 2]\r\n",
    )
    .unwrap();
    let settings = read_settings(&path, "boids").unwrap();
    let found: Vec<_> = settings
        .iter()
        .map(|setting| {
            (&*setting.key, &*setting.value, setting.origin.rsplit(": ").next().unwrap())
        })
        .collect();
    assert_eq!(found, [("box", "1000", "line 2"), ("cell_width", "1,1.5,2", "line 5")]);
    std::fs::write(&path, "a = 1\nb = = 2\n").unwrap();
    fails(read_settings(&path, "boids"), &["a.toml: line 2"]);
}
