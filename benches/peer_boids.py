"""Times the default boids step in a peer, and saves the flock as it is after the first step.

python peer_boids.py warp-cpu|taichi-cpu|taichi-vulkan|taichi-cuda STATE.npy BOX STEPS OUT.npy
"""

import importlib
import statistics
import sys
import time

import numpy as np


def main() -> None:
    peer, state, box, steps, out = sys.argv[1:]
    library, device = peer.split("-")
    step, read = importlib.import_module(f"{library}_flock").flock(np.load(state), float(box), device)
    step()
    np.save(out, read())
    times = []
    for _ in range(int(steps)):
        began = time.perf_counter()
        step()
        times.append(time.perf_counter() - began)
    print(f"{statistics.median(times) * 1e3:.3f}")


if __name__ == "__main__":
    main()
