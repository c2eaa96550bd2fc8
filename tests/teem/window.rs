//! The real window, on a screen of its own, with keys and clicks from xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::cli::Folder;
use crate::common::eventually;

/// The picture is this size, to the right of the panel.
const SIZE: &str = "--image-size 400x400";
const LEFT: i32 = 290;

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

struct Window {
    teem: Process,
    _screen: Process,
    display: String,
    id: String,
    steps: u64,
}

fn screen() -> (Process, String) {
    let arguments =
        ["-displayfd", "1", "-screen", "0", "1000x700x24", "-nolisten", "tcp", "-noreset"];
    let mut screen = Command::new("Xvfb")
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map(Process)
        .expect("the tests need Xvfb");
    let number = BufReader::new(screen.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (screen, format!(":{number}"))
}

impl Window {
    /// Runs `teem` with this line, paused.
    fn open(folder: &Folder, line: &str) -> Self {
        let (screen, display) = screen();
        let mut command =
            folder.command(&format!("DISPLAY={display} {line} {SIZE} --paused --json"));
        let teem =
            Process(command.env_remove("WAYLAND_DISPLAY").stdout(Stdio::piped()).spawn().unwrap());
        let mut window = Self { teem, _screen: screen, display, id: String::new(), steps: 0 };
        window.id = eventually("the window", || {
            Some(window.send("search --onlyvisible --name paused")).filter(|id| !id.is_empty())
        });
        window.send("windowfocus --sync ID");
        window
    }

    fn send(&self, line: &str) -> String {
        let output = Command::new("xdotool")
            .args(line.replace("ID", &self.id).split(' '))
            .env("DISPLAY", &self.display)
            .output();
        String::from_utf8(output.expect("the tests need xdotool").stdout).unwrap().trim().to_owned()
    }

    fn point(&self, x: i32, y: i32) {
        self.send(&format!("mousemove --window ID {x} {y}"));
    }

    #[track_caller]
    fn wait_for_step(&mut self, step: u64) {
        let title = format!("paused at step {step}");
        eventually(&title, || self.send("getwindowname ID").ends_with(&title).then_some(()));
        self.steps = step;
    }

    /// Makes a step, by when all that was sent before has been taken in.
    #[track_caller]
    fn step(&mut self) {
        self.send("key n");
        self.wait_for_step(self.steps + 1);
    }

    fn close(mut self) -> Value {
        self.send("key Escape");
        assert!(eventually("the end", || self.teem.0.try_wait().unwrap()).success());
        serde_json::from_reader(self.teem.0.stdout.take().unwrap()).unwrap()
    }
}

#[test]
fn cells_are_drawn_and_the_window_survives_all_that_befalls_it() {
    let folder = Folder::with(&[]);
    let library = folder.0.path().join("lose.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/teem/lose_surface.rs");
    assert!(
        Command::new("rustc")
            .args(["--edition=2024", "--crate-type=cdylib", source, "-o"])
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    // Under this rule nothing is born and nothing dies.
    let still_life =
        "view life --size 8x8 --set density=0 --set rule=B/S012345678 --save a.cells --transparent";
    let mut window =
        Window::open(&folder, &format!("LD_PRELOAD={} {still_life}", library.display()));

    window.point(LEFT + 75, 125);
    for (action, then) in [
        ("mousedown 1", 275),
        ("mouseup 1", 175),
        ("keydown Shift mousedown 1", 175),
        ("mouseup 1 keyup Shift", 175),
    ] {
        window.send(action);
        window.step();
        window.point(LEFT + then, 125);
        window.step();
    }
    window.send("key p");
    window.step();
    let drawn = folder.picture("life-1.png");
    assert_eq!(
        [75, 125, 175, 225, 275, 325].map(|x| drawn[125 * 400 + x][3]),
        [255, 255, 0, 255, 255, 0]
    );

    for mishap in [
        "windowsize --sync ID 1 1",
        "windowsize --sync ID 900 600",
        "windowunmap --sync ID windowmap --sync ID windowfocus --sync ID",
    ] {
        window.send(mishap);
        window.step();
    }
    let trigger = folder.0.path().join("lose");
    std::fs::write(&trigger, "").unwrap();
    eventually("the surface to be lost", || (!trigger.exists()).then_some(()));
    window.step();
    assert_eq!(window.close()["count"], 4);
    assert!(folder.read("a.cells").contains(".OO.OO"));
}

#[test]
fn buttons_and_controls_work_and_watching_changes_no_bit() {
    let folder = Folder::with(&[]);
    let mut window = Window::open(&folder, "view boids --count 400");
    window.send("key space");
    eventually("it to run", || (!window.send("getwindowname ID").contains("paused")).then_some(()));
    window.send("key space key r");
    window.wait_for_step(0);
    // The button Step.
    window.point(88, 51);
    window.send("click 1");
    window.wait_for_step(1);
    window.point(LEFT + 200, 200);
    window.send("key g key h mousedown 1 mousemove_relative 40 10 mouseup 1 click 4 key h");
    window.step();
    assert_eq!(window.close()["hash"], folder.json("run boids --count 400 --steps 2")["hash"]);
}

#[test]
fn the_player_is_steered_and_its_game_replays() {
    let folder = Folder::with(&[]);
    let mut window = Window::open(&folder, "view barrage --record game.csv --save end.csv");
    window.point(LEFT + 200, 50);
    window.send("keydown d mousedown 1");
    (0..3).for_each(|_| window.step());
    window.send("keyup d mouseup 1");
    let played = window.close();
    let rows: Vec<Vec<f32>> = folder
        .read("end.csv")
        .lines()
        .skip(1)
        .map(|row| row.split(',').map(|field| field.parse().unwrap()).collect())
        .collect();
    assert!((rows[0][2] - 3.2).abs() < 1e-5 && rows[1][0] == 2.0 && rows[1][5] > 31.0, "{rows:?}");
    assert_eq!(played["hash"], folder.json("run barrage --input game.csv")["hash"]);
}

#[test]
fn particles_are_emitted_returned_and_dragged() {
    let folder = Folder::with(&[]);
    let mut window =
        Window::open(&folder, "view particles --count 100 --set emitters=1 --save end.csv");
    window.send("key e key e key t");
    window.point(LEFT + 200, 200);
    window.send("mousedown 1");
    window.step();
    window.point(LEFT + 200, 0);
    (0..2).for_each(|_| window.step());
    assert_eq!(window.close()["count"], 600);
    let heights: f32 = folder
        .read("end.csv")
        .lines()
        .skip(1)
        .map(|row| row.split(',').nth(1).unwrap().parse::<f32>().unwrap())
        .sum();
    assert!(heights / 600.0 > 0.8, "{heights}");
}

#[test]
fn frames_close_it_and_no_display_is_an_error() {
    let (folder, (_screen, display)) = (Folder::with(&[]), screen());
    for model in ["wave --size 50x50", "hit --count 100 --wires"] {
        assert!(
            folder.json(&format!("DISPLAY={display} view {model} {SIZE} --frames 12"))["steps"]
                .as_u64()
                .unwrap()
                > 0
        );
    }
    let output = folder.run("DISPLAY= WAYLAND_DISPLAY= view boids");
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("no display")
    );
}

#[test]
fn a_tap_counts_and_a_signal_writes_the_recording() {
    let folder = Folder::with(&[]);
    let mut window = Window::open(&folder, "view barrage --seed 3 --record game.csv");
    window.send("key --delay 0 d");
    (0..2).for_each(|_| window.step());
    assert!(
        Command::new("kill")
            .args(["-INT", &window.teem.0.id().to_string()])
            .status()
            .unwrap()
            .success()
    );
    assert!(eventually("the end", || window.teem.0.try_wait().unwrap()).success());
    let recording = folder.read("game.csv");
    let axes = recording.lines().skip_while(|line| !line.starts_with('x')).skip(1);
    let axes =
        Vec::from_iter(axes.map(|row| row.split(',').next().unwrap().parse::<f32>().unwrap()));
    assert!(axes == [1.0, 0.0] && recording.contains("# seed = '3'"), "{recording}");
}

#[test]
fn escape_cancels_an_edit_and_a_paused_window_makes_no_frames() {
    let folder = Folder::with(&[]);
    let mut window = Window::open(&folder, "view life --size 16x16 --save a.rle");
    // The field of the rule.
    window.point(150, 232);
    for action in ["click 1", "key n", "key Escape"] {
        window.send(&format!("{action} sleep 0.5"));
    }
    window.step();
    window.point(LEFT + 9, 9);
    // The ticks of the processor that it has used, which stop growing once it is idle.
    let stat = format!("/proc/{}/stat", window.teem.0.id());
    let ticks = || {
        std::fs::read_to_string(&stat)
            .unwrap()
            .split(' ')
            .skip(13)
            .take(2)
            .map(|it| it.parse::<u64>().unwrap())
            .sum::<u64>()
    };
    eventually("it to be idle", || {
        let before = ticks();
        std::thread::sleep(std::time::Duration::from_secs(2));
        (ticks() <= before + 1).then_some(())
    });
    assert_eq!(window.close()["steps"], 1);
    assert!(folder.read("a.rle").contains("B3/S23:"));
}
