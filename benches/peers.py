"""Times teem beside its peers, on the same input, after checking that their results agree.

scripts/peers [boids] [circles] [fluid] [pairs] [nearest] [life] [primitives]
              [--counts 10000,100000] [--check FILE RADIUS]
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import HERE, MARGIN, Array, median_ms, peer_ms, report, teem
from fluid_peers import fluid
from neighbor_peers import nearest, pairs
from scipy.spatial import cKDTree

TOLERANCE = 1e-4
SIGHT = 1.2
DENSITY = 0.4
HENAD_MODELS = {"cpu": "game_of_life", "gpu": "gpu_game_of_life"}


def is_at_a_threshold(flock: Array, boid: int, half_box: float) -> bool:
    position, velocity = flock[boid, :3], flock[boid, 3:]
    deltas = np.delete(flock[:, :3], boid, axis=0) - position
    distances = np.linalg.norm(deltas, axis=1)
    near = distances < SIGHT
    cosines = deltas[near] @ velocity / (distances[near] * np.linalg.norm(velocity))
    walls = [np.abs(position).max() - half_box, np.hypot(position[0], position[2]) - 0.1]
    return bool(np.abs(np.concatenate([distances - SIGHT, cosines, walls])).min() <= MARGIN)


def check_step(before: Array, ours: Array, theirs: Array, box: float) -> None:
    flock = before.astype(np.float64)
    for boid in np.flatnonzero(~(np.abs(ours - theirs).max(axis=1) <= TOLERANCE)):
        if not is_at_a_threshold(flock, int(boid), box / 2):
            sys.exit(f"boid {boid} became {ours[boid]} in teem and {theirs[boid]} in the peer")


def boids(folder: Path, count: int, backends: list[str]) -> None:
    settled, ours, theirs = (folder / f"{name}.npy" for name in ("settled", "ours", "theirs"))
    software = "llvmpipe" in teem("info")["adapter"]
    teem("run", "boids", "--count", count, "--save", settled, "--backend", "cpu" if software else "gpu")
    # A box that f32 holds exactly, so that the steep push of the walls is the same for all.
    box = float(np.float32(round((count / DENSITY) ** (1 / 3), 3)))
    peers = {
        "gpu": ["taichi-vulkan", "cub"] if software else ["taichi-vulkan", "taichi-cuda", "cub"],
        "cpu": ["taichi-cpu", "warp-cpu"],
    }
    for backend in backends:
        setup = ["--load", settled, "--set", f"box={box}", "--backend", backend]
        teem("run", "boids", "--steps", 1, "--save", ours, *setup)
        for peer in peers[backend]:
            steps = max(5, min(100, (3_000_000 if software or backend == "cpu" else 300_000_000) // count))
            script = ["cub_peer.py", "boids"] if peer == "cub" else ["peer_steps.py", "flock", peer]
            their_ms = peer_ms(peer, *script, settled, box, steps, theirs)
            if their_ms is None:
                continue
            check_step(np.load(settled), np.load(ours), np.load(theirs), box)
            our_ms = teem("bench", "boids", *setup)["results"][0]["ms"]
            report(f"boids {count} {backend}", our_ms, peer, their_ms)


def circles(folder: Path) -> None:
    """Both start from uniform points. The peer's first step is checked against SciPy's pairs."""
    count, side, start, theirs = 1_000_000, 100, folder / "start.npy", folder / "theirs.npy"
    points = np.random.default_rng(0).uniform(-side / 2, side / 2, (count, 3)).astype(np.float32).astype(np.float64)
    np.save(start, points)
    their_ms = peer_ms("cub", "cub_peer.py", "circles", start, side, 200, theirs)
    if their_ms is None:
        return
    tree, after = cKDTree(points), np.load(theirs)
    for point in range(0, count, 997):
        deltas = points[tree.query_ball_point(points[point], 2 + 2 * MARGIN)] - points[point]
        distances = np.linalg.norm(deltas, axis=1, keepdims=True)
        pushes = [0.05 * np.sin(-3.141 * r) * d / r for d, r in zip(deltas, distances, strict=True) if r > 0]
        expected = points[point] + np.sum(pushes, axis=0) / max(len(pushes), 1)
        if distances.max() < 2 - 2 * MARGIN and not np.abs(after[point] - expected).max() <= TOLERANCE:
            sys.exit(f"point {point} became {after[point]} in the peer, and not {expected}")
    report(f"circles {count} gpu", teem("bench", "circles")["results"][0]["ms"], "cub", their_ms)


def check_pairs(points: Array, radius: float, ours: Array, period: float | None = None) -> int:
    """Exits unless `ours` are SciPy's pairs, and returns how many at the radius differ."""
    theirs = cKDTree(points % period if period else points, boxsize=period).query_pairs(radius, output_type="ndarray")
    keys = [pairs[:, 0].astype(np.int64) * len(points) + pairs[:, 1] for pairs in (ours, theirs)]
    i, j = np.divmod(np.setxor1d(keys[0], keys[1]), len(points))
    deltas = points[i] - points[j]
    distances = np.linalg.norm(deltas - period * np.round(deltas / period) if period else deltas, axis=1)
    if np.any(np.diff(keys[0]) <= 0) or np.any(np.abs(distances / radius - 1) > MARGIN):
        sys.exit(f"teem's {len(ours)} pairs are not SciPy's {len(theirs)}")
    return len(distances)


def check_file(folder: Path, path: str, radius: float) -> None:
    points = np.loadtxt(path, delimiter=",", skiprows=1)
    # A box smaller than the cloud, so that it wraps round onto itself.
    for period, backend in itertools.product(
        (None, round(0.8 * float(np.ptp(points, axis=0).max()), 3)), ("gpu", "cpu")
    ):
        box = ["--periodic", ",".join([str(period)] * points.shape[1])] if period else []
        found = teem("neighbors", path, "--radius", radius, *box, "--backend", backend, "--out", folder / "pairs.npy")
        differ = check_pairs(points, radius, np.load(folder / "pairs.npy"), period)
        where = f"{found.get('tuning', 'cpu')}, period {period}"
        print(f"{where}: {found['pairs']} pairs, as SciPy has but for {differ} at the radius")


def life(folder: Path) -> None:
    soup, ours, theirs = (folder / f"{name}.rle" for name in ("soup", "ours", "theirs"))
    teem("run", "life", "--size", "4096x4096", "--steps", 0, "--save", soup)

    def bgolly(steps: int, *more: object) -> None:
        command = ["bgolly", "-q", "-q", "-m", steps, *more, soup]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)

    bgolly(16, "-o", theirs)
    expected = teem("run", "life", "--load", theirs, "--steps", 0)["count"]
    if teem("run", "life", "--load", soup, "--steps", 16)["count"] != expected:
        sys.exit(f"bgolly has {expected} cells after 16 generations, and teem has not")
    load_and_save = median_ms(lambda: teem("run", "life", "--load", soup, "--steps", 0, "--save", ours))
    report("life, load and save RLE", load_and_save, "bgolly", median_ms(lambda: bgolly(0, "-o", theirs)))

    # Golly is far faster without edges, so it gets the same soup on an unbounded plane.
    soup.write_text(soup.read_text().replace(":T4096,4096", "", 1))
    peers = {"bgolly": median_ms(lambda: bgolly(1024), 3) - median_ms(lambda: bgolly(0), 3)}
    if shutil.which("henad-cli"):
        peers |= {f"henad-{backend}": henad_ms(model) for backend, model in HENAD_MODELS.items()}
    else:
        print("Henad did not run: `cargo install henad-cli` first")
    for backend in ("gpu", "cpu"):
        our_ms = teem("bench", "life", "--size", "4096x4096", "--backend", backend)["results"][0]["ms"] * 1024
        for peer, their_ms in peers.items():
            report(f"life 4096x4096 {backend}", our_ms, peer, their_ms)


def henad_ms(model: str) -> float:
    soup = [f"--set={setting}" for setting in ("grid_width=4096", "grid_height=4096", "density=0.5")]
    command = ["henad-cli", model, *soup, "--steps=1024", "--reps=3", "--json"]
    summary = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()[-1]
    return float(json.loads(summary)["median_s"]) * 1e3


def main() -> None:
    everything = ["boids", "circles", "fluid", "pairs", "nearest", "life", "primitives"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"some of {everything}")
    parser.add_argument("--counts", default="10000,100000,1000000", help="the sizes of flocks")
    parser.add_argument("--backends", default="gpu,cpu", help="where the flocks and the fluid run")
    parser.add_argument("--check", nargs=2, metavar=("FILE", "RADIUS"), help="only compare a CSV's pairs with SciPy's")
    arguments = parser.parse_args()
    workloads = arguments.workloads or everything
    if not set(workloads) <= set(everything):
        parser.error(f"the workloads are {', '.join(everything)}")

    with tempfile.TemporaryDirectory() as name:
        if arguments.check:
            return check_file(Path(name), arguments.check[0], float(arguments.check[1]))
        print(f"on {teem('info')['adapter']} and {os.cpu_count()} cores")
        print(f"{'workload':<28}{'teem ms':>10}  {'peer':<16}{'peer ms':>10}{'ratio':>8}", flush=True)
        for count in arguments.counts.split(",") if "boids" in workloads else []:
            boids(Path(name), int(count), arguments.backends.split(","))
        if "circles" in workloads:
            circles(Path(name))
        if "fluid" in workloads:
            fluid(Path(name), arguments.backends.split(","))
        if "pairs" in workloads:
            pairs(Path(name))
        if "nearest" in workloads:
            nearest(Path(name))
        if "life" in workloads:
            life(Path(name))
        if "primitives" in workloads:
            subprocess.run(["cargo", "bench", "--quiet", "--bench", "lampshade"], cwd=HERE, check=True)


if __name__ == "__main__":
    main()
