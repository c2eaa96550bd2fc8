//! What teem says will fit does, under a cap on memory, and a signal is answered during a long step.

use std::process::{Command, Output, Stdio};

use crate::cli::Folder;
use crate::common::eventually;

/// Runs a line with `megabytes` of address space beyond what is set aside for threads.
fn capped(folder: &Folder, megabytes: usize, line: &str) -> Output {
    let cores = std::thread::available_parallelism().unwrap().get();
    let aside =
        if line.contains("gpu") { 512 + 10 * (2 * cores + 12) } else { 48 + 10 * (cores + 2) };
    let script = format!("ulimit -v {}; exec \"$0\" {line}", (megabytes + aside) << 10);
    Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_teem")])
        .current_dir(folder.0.path())
        .output()
        .unwrap()
}

#[track_caller]
fn most_in(refusal: &Output) -> u64 {
    let said = String::from_utf8_lossy(&refusal.stderr);
    let most = said.split("at most ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok());
    most.filter(|_| refusal.status.code() == Some(2)).unwrap_or_else(|| panic!("{said}"))
}

#[track_caller]
fn assert_runs(folder: &Folder, line: &str) {
    let output = capped(folder, 200, line);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_size_that_a_refusal_offers_runs_and_resumes() {
    let folder = Folder::with(&[]);
    for backend in ["cpu", "gpu"] {
        let models = ["boids", "hit", "particles", "barrage", "fluid"]
            .map(|model| format!("{model} --count "));
        for model in
            models.iter().map(String::as_str).chain(["life --size 32768x", "wave --size 4096x"])
        {
            let outputs = format!("--steps 1 --backend {backend} --checkpoint a.checkpoint");
            let most = most_in(&capped(&folder, 200, &format!("run {model}16000000 {outputs}")));
            assert_runs(&folder, &format!("run {model}{most} {outputs}"));
            let name = model.split(' ').next().unwrap();
            assert_runs(&folder, &format!("run {name} --resume a.checkpoint {outputs}"));
        }
    }
}

#[test]
fn as_many_rows_as_a_refusal_offers_are_searched() {
    let rows = |count: u64| {
        String::from_iter(
            (0..count)
                .map(|row| format!("{},{},{},0.6\n", row % 100, row / 100 % 100, row / 10_000)),
        )
    };
    let folder = Folder::with(&[("many.csv", &format!("x,y,z,r\n{}", rows(1_000_000)))]);
    let most = most_in(&capped(&folder, 200, "neighbors many.csv --radius 1.1"));
    std::fs::write(folder.0.path().join("most.csv"), format!("x,y,z,r\n{}", rows(most))).unwrap();
    for search in
        ["neighbors most.csv --radius 1.1", "neighbors most.csv --nearest 3", "collide most.csv"]
    {
        for backend in ["cpu", "gpu"] {
            assert_runs(&folder, &format!("{search} --backend {backend} --out pairs.npy"));
        }
    }
    assert!(
        most_in(&capped(&folder, 200, "neighbors most.csv --radius 4 --out pairs.npy")) > 1_000_000
    );
}

#[test]
fn a_signal_during_a_step_of_minutes_leaves_the_checkpoint_of_an_earlier_one() {
    let folder = Folder::with(&[]);
    let line =
        "run boids --count 2000000 --plan direct --backend cpu --checkpoint a.checkpoint --json";
    let child = folder.command(line).stdout(Stdio::piped()).spawn().unwrap();
    // It catches the signal from when its handler is installed.
    eventually("a handler", || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
        let caught =
            u64::from_str_radix(status.split("SigCgt:").nth(1)?.split_whitespace().next()?, 16)
                .ok()?;
        (caught & 1 << 14 != 0).then_some(())
    });
    std::thread::sleep(std::time::Duration::from_millis(500));
    assert!(Command::new("kill").arg(child.id().to_string()).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        output.status.code() == Some(1) && report["interrupted"] == true && report["steps"] == 0
    );
    assert_eq!(
        folder.json("run boids --resume a.checkpoint --steps 0 --backend cpu")["hash"],
        folder.json("run boids --count 2000000 --steps 0 --backend cpu")["hash"]
    );
}
