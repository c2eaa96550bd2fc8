"""Times a model's default step in a peer, and saves the state as it is after the first step.

python peer_steps.py flock|fluid warp-cpu|taichi-cpu|taichi-vulkan|taichi-cuda STATE.npy BOX STEPS OUT.npy
"""

import importlib
import statistics
import sys
import time

import numpy as np


def main() -> None:
    model, peer, state, box, steps, out = sys.argv[1:]
    library, device = peer.split("-")
    run, read = importlib.import_module(f"{library}_{model}").start(np.load(state), box, device)
    run(1)
    np.save(out, read())
    # Several steps to a wait, as teem is timed.
    batch = max(1, int(steps) // 5)
    times = []
    for _ in range(5):
        began = time.perf_counter()
        run(batch)
        times.append((time.perf_counter() - began) / batch)
    print(f"{statistics.median(times) * 1e3:.3f}")


if __name__ == "__main__":
    main()
