"""The model `fluid` beside Taichi, which has the same method, and SPlisHSPlasH, which has its own."""

import sys
from pathlib import Path

import numpy as np
from common import median_ms, peer_ms, report, teem

SPACING = 0.05
# A whole column of 29 by 58 by 60, in a tank that suits it.
COUNT = 100_920
TANK = "7.5,4.5,3"


def fluid(folder: Path, backends: list[str]) -> None:
    column, splash, ours, theirs = (folder / f"{name}.npy" for name in ("column", "splash", "ours", "theirs"))
    tank, software = ["--set", f"tank={TANK}"], "llvmpipe" in teem("info")["adapter"]
    dam_break = ["run", "fluid", "--count", COUNT, *tank, "--backend", "cpu"]
    teem(*dam_break, "--steps", 0, "--save", column)
    teem(*dam_break, "--steps", 60, "--save", splash)

    peers = ["taichi-vulkan"] if software else ["taichi-vulkan", "taichi-cuda"]
    for peer in peers if "gpu" in backends else []:
        setup = ["--load", splash, *tank, "--backend", "gpu"]
        teem("run", "fluid", *setup, "--steps", 1, "--save", ours)
        their_ms = peer_ms(peer, "peer_steps.py", "fluid", peer, splash, TANK, 5 if software else 100, theirs)
        if their_ms is None:
            continue
        # The peer also finds the few pairs that come into reach between builds, so it differs a little.
        apart = np.quantile(np.abs(np.load(ours) - np.load(theirs))[:, :3].max(axis=1), 0.99)
        if not apart < SPACING / 100:
            sys.exit(f"after a step, a hundredth of the particles are over {apart} m from those of {peer}")
        report(f"fluid {COUNT} gpu", teem("bench", "fluid", *setup)["results"][0]["ms"], peer, their_ms)

    if "cpu" in backends:
        beside_splishsplash(folder, dam_break, column)


def beside_splishsplash(folder: Path, dam_break: list[object], column: Path) -> None:
    """teem's water is made stiffer until it is compressed no more than the peer's, on average."""
    ours, theirs, stats = folder / "ours.npy", folder / "theirs.npz", folder / "stats.csv"
    their_ms = peer_ms("splishsplash", "splish_peer.py", column, TANK, theirs)
    if their_ms is None:
        return
    positions, allowed = np.load(theirs)["positions"], np.load(theirs)["compressions"].mean()
    for depth in (2, 4, 8, 16, 32, 64, 100):
        second = [*dam_break, "--set", f"depth={depth}", "--steps", 60]
        teem(*second, "--save", ours, "--stats", stats, "--stats-every", 1)
        compression = np.genfromtxt(stats, delimiter=",", names=True)["compression"].mean()
        if compression <= allowed:
            break
    middles = [points[:, :3].mean(axis=0) for points in (np.load(ours), positions)]
    if len(positions) != COUNT or not np.abs(middles[0] - middles[1]).max() < 0.1 * middles[0][0]:
        sys.exit(f"the water's middle is at {middles[0]} in teem and {middles[1]} in the peer")
    print(f"with depth={depth}, teem's water is compressed by {compression:.3%}, and the peer's by {allowed:.3%}")
    report(f"fluid {COUNT} cpu, 1 s", median_ms(lambda: teem(*second), 1), "splishsplash", their_ms)
