//! Pattern files, with Golly's `bgolly` as the judge.

use std::path::Path;
use std::process::Command;

use teem::formats::{read_pattern, read_state, write_state};
use teem::glam::{UVec2, uvec2};
use teem::gpu::Gpu;
use teem::lattice::Cells;
use teem::sims::life::Pattern;
use teem::sims::{Model, Setting, Setup, State, StateKind};

use crate::common::{fails, gpu};

fn read(name: &str, text: impl AsRef<[u8]>) -> teem::Result<Pattern> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    read_pattern(&folder.path().join(name))
}

fn run(backend: Option<&Gpu>, setup: Setup, steps: u64) -> teem::Result<Pattern> {
    let mut life = (Model::named("life")?.start)(backend, setup)?;
    life.run_blocking(steps)?;
    let State::Pattern(pattern) = life.state_blocking()? else { panic!("a pattern") };
    Ok(pattern)
}

fn from(pattern: Pattern, size: Option<UVec2>) -> Setup {
    Setup { load: Some(State::Pattern(pattern)), size, ..Default::default() }
}

/// The smallest box of live cells, as a file gives it.
fn trimmed(folder: &Path, board: Pattern) -> Cells {
    write_state(&folder.join("trimmed.rle"), &State::Pattern(board)).unwrap();
    read_pattern(&folder.join("trimmed.rle")).unwrap().cells
}

fn golly(from: &Path, algorithm: &str, steps: u64, to: &Path) -> Pattern {
    let mut bgolly = Command::new("bgolly");
    let output = bgolly
        .args(["-q", "-q", "-a", algorithm, "-m", &steps.to_string(), "-o"])
        .args([to, from])
        .output()
        .expect("the tests need Golly's bgolly");
    assert!(output.status.success(), "{output:?}");
    read_pattern(to).unwrap()
}

#[test]
fn results_equal_gollys_on_tori_and_planes_and_golly_reads_what_we_write() {
    let folder = tempfile::tempdir().unwrap();
    for (rule, algorithm, name) in [
        ("B3/S23:T100,81", "QuickLife", "start.rle"),
        ("B3/S23:P131,60", "QuickLife", "start.rle.gz"),
        ("B2/S34H:T64,64", "QuickLife", "start.rle"),
        ("B13/S012V:P33,50", "QuickLife", "start.rle"),
        ("345/2/4:T77,40", "Generations", "start.rle"),
        ("23/13/30H:P50,50", "Generations", "start.rle"),
    ] {
        let (setup, start) = (
            Setup {
                settings: vec![Setting::new("rule", rule), Setting::new("density", 0.3)],
                ..Default::default()
            },
            folder.path().join(name),
        );
        write_state(&start, &State::Pattern(run(None, setup, 26).unwrap())).unwrap();
        let expected = golly(&start, algorithm, 100, &folder.path().join("golly.rle")).cells;
        assert!(expected.population() > 20, "{rule}");
        for backend in [Some(gpu()), None] {
            assert!(
                trimmed(
                    folder.path(),
                    run(backend, from(read_pattern(&start).unwrap(), None), 100).unwrap()
                ) == expected,
                "{rule}"
            );
        }
    }
}

#[test]
fn awkward_files_are_read_and_placed_as_golly_does() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        (
            "rows.rle",
            "#N name\r\nx = 15, y = 6, rule = B3/S23:P30,21\r\nb2o$2o$bo3$1\r\n2b3o! and 3o more\r\n3o",
        ),
        ("wrong_size.rle", "x=2,y=2,rule=b3/s23:P19,20\nb2o$2o$\n#C half way\nbo!"),
        ("too_wide.rle", "x = 500, y = 3, rule = 23/3:P20,20\n4$5b2o$4b2o$5bo!"),
        ("placed.rle", "#CXRLE Pos=-8,3\nx = 3, y = 3, rule = B3/S23:P20,21\nb2o$2o$bo!"),
        ("no_header.rle", "b2o$2o$bo"),
        ("letters.rle", "x = 3, y = 3\n.2x$2A$bo!"),
        ("plain.cells", "!Name: two\n.OO\nOO\n.O\n\n\nOOO\n"),
        ("old.lif", "#Life 1.05\n#D two\n#N\n#P -1 -1\n.**\n**\n.*\n#P 5 -9\n***\n"),
        ("gaps.lif", "#Life 1.05\n#P 0 0\n.**\n\n**\n.*\n4 0\n"),
        ("rule.lif", "#Life 1.05\n#R23/36\n#P 0 0\n..***\n.*..*\n*...*\n*..*\n***\n"),
        ("list.lif", "#Life 1.06\n0 -1\n1 -1\n-1 0\n0 0\n0 1\n"),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        let ours = trimmed(
            folder.path(),
            run(None, from(read_pattern(&path).unwrap(), None), 14).unwrap(),
        );
        assert!(
            ours.population() > 0
                && ours == golly(&path, "QuickLife", 14, &folder.path().join("golly.rle")).cells,
            "{name}"
        );
    }
}

#[test]
fn macrocell_and_plaintext_pass_between_golly_and_us() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (rule, algorithm) in [("B3/S23:P70,50", "HashLife"), ("345/2/4:P70,50", "Generations")] {
        let board = run(
            None,
            Setup { settings: vec![Setting::new("rule", rule)], ..Default::default() },
            5,
        )
        .unwrap();
        write_state(&path("start.rle"), &State::Pattern(board.clone())).unwrap();
        assert!(
            run(None, from(golly(&path("start.rle"), algorithm, 0, &path("tree.mc.gz")), None), 0)
                .unwrap()
                == board,
            "{rule}"
        );

        let written = write_state(&path("board.cells"), &State::Pattern(board.clone()));
        match algorithm {
            "HashLife" => assert!(
                golly(&path("board.cells"), algorithm, 0, &path("golly.rle")).cells
                    == trimmed(folder.path(), board)
            ),
            _ => fails(written, &["two states"]),
        }
    }
}

#[test]
fn a_saved_board_loads_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let glider = read("glider.rle", "x = 3, y = 3, rule = B36/S23:P41,30\nbo$2bo$3o!").unwrap();
    for board in [
        run(None, from(glider, None), 20).unwrap(),
        run(None, from(read("none.rle", "x = 0, y = 0\n!").unwrap(), Some(uvec2(3, 2))), 0)
            .unwrap(),
    ] {
        for name in ["a.rle", "a.RLE.gz", "a.cells", "a.npy"] {
            write_state(&folder.path().join(name), &State::Pattern(board.clone())).unwrap();
            let loaded =
                run(None, from(read_pattern(&folder.path().join(name)).unwrap(), None), 0).unwrap();
            assert!(loaded.cells == board.cells && (loaded == board || name == "a.npy"), "{name}");
        }
    }

    let mut wave = (Model::named("wave").unwrap().start)(
        None,
        Setup { size: Some(uvec2(7, 5)), ..Default::default() },
    )
    .unwrap();
    let state = wave.run_blocking(9).and(wave.state_blocking()).unwrap();
    write_state(&folder.path().join("wave.npy"), &state).unwrap();
    assert_eq!(read_state(&folder.path().join("wave.npy"), StateKind::Levels).unwrap(), state);
    fails(read_state(&folder.path().join("a.npy"), StateKind::Levels), &["(height, width, 2)"]);
}

#[test]
fn a_pattern_is_centred_and_the_board_grows_to_fit_it() {
    let board =
        |text: &str, size| run(None, from(read("a.rle", text)?, size), 0).map(|board| board.cells);
    assert_eq!(
        board("3o!", Some(uvec2(7, 3))).unwrap(),
        Cells::from_rows(&[".......", "..OOO..", "......."]).unwrap()
    );
    assert_eq!(board("3o!", None).unwrap().size(), uvec2(1920, 1080));
    assert_eq!(board("o2998bo!", None).unwrap().size(), uvec2(3000, 1080));
    fails(board("o$70o!", Some(uvec2(64, 64))), &["70x2", "64x64"]);

    let boastful = "x = 1000000000, y = 1000000000\n3o!";
    fails(board(boastful, Some(uvec2(64, 64))), &["1000000000x1000000000", "64x64"]);
    assert_eq!(board(boastful, None).unwrap().population(), 3);
    fails(board("o999999999$999999999bo!", None), &["1000000000x1000000000", "16777216x16777216"]);
    fails(board("o9999999$9999999o!", None), &["too large", "9999999x10000000"]);
}

#[test]
fn a_files_rule_applies_unless_another_is_set_and_is_never_taken_for_life() {
    let unknown = read("a.rle", "#C a\nx = 1, y = 1, rule = B2-a/S12:P9,9\no!").unwrap();
    fails(run(None, from(unknown.clone(), None), 0), &["a.rle: line 2", "B2-a/S12"]);
    let seeds = Setup { settings: vec![Setting::new("rule", "B1/S")], ..from(unknown, None) };
    let board = run(None, seeds, 1).unwrap();
    assert_eq!((board.cells.population(), &*board.rule.unwrap().value), (8, "B1/S:P9,9"));
    fails(
        run(None, from(read("a.rle", "x = 1, y = 1, rule = B3/S23:K9*,9\no!").unwrap(), None), 0),
        &["line 1", "K9*,9"],
    );
}

#[test]
fn a_damaged_file_is_refused_with_its_line() {
    let huge: String =
        (4..60).map(|level| format!("{level} {0} {0} {0} {0}\n", level - 3)).collect();
    for (name, text, words) in [
        ("a.rle", "x = 3, y = 3\r\nbo$\r\n2b?o!", &["line 3", "'?'"][..]),
        ("a.rle", "#C a\nx = three, y = 3\no!", &["line 2", "header"]),
        ("a.rle", "x = 3, y = 3, rule = B3/S23\no$\nB!", &["line 3", "state 2"]),
        ("a.rle", "o$\n99999999999999999999999999o!", &["line 2", "too large"]),
        ("a.rle", "", &["empty"]),
        ("a.cells", "!a\n.O.\n.#.\n", &["line 3", "'#'"]),
        ("a.lif", "#Life 1.06\n1 2\n3\n", &["line 3"]),
        ("a.lif", "#Life 1.05\n#P one\n*\n", &["line 2"]),
        ("a.mc", "[M2]\n*$\n4 1 0 0 7\n", &["line 3"]),
        ("a.mc", "[M2]\n.........*$\n", &["line 2"]),
        ("a.mc", &format!("[M2]\n*$\n{huge}"), &["too large"]),
        ("a.npy", "3o!", &["NPY"]),
    ] {
        fails(read(name, text), &[words, &[name]].concat());
    }
    fails(read("a.rle.gz", [0x1f, 0x8b, 8, 0, 0]), &["gzip"]);
}

#[test]
fn a_rule_needs_no_space_after_its_mark_and_a_comment_is_no_rule() {
    for (text, rule) in [
        ("#Life 1.05\n#r23/36\n***\n", Some("23/36")),
        ("#Life 1.06\n#R23/36\n0 0\n", Some("23/36")),
        ("#r23/36\n3o!", Some("23/36")),
        ("#R -1 -1\n#rake by hand\n3o!", None),
        ("#Life 1.05\n#Rake\n***\n", None),
    ] {
        let found = read("a.lif", text).unwrap().rule;
        assert_eq!(found.as_ref().map(|rule| &*rule.value), rule, "{text:?}");
    }
}
