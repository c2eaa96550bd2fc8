"""Builds and runs cub_peer.cu, where there is nvcc and an NVIDIA GPU.

python cub_peer.py boids|circles STATE.npy SIDE STEPS OUT.npy
"""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np


def main() -> None:
    model, state, side, steps, out = sys.argv[1:]
    if not shutil.which("nvcc"):
        sys.exit("there is no nvcc")
    if (
        not shutil.which("nvidia-smi")
        or subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).returncode
    ):
        sys.exit("there is no NVIDIA GPU")
    program, before, after = (Path(out).with_name(name) for name in ("cub_peer", "before.f32", "after.f32"))
    if not program.exists():
        source = Path(__file__).with_suffix(".cu")
        subprocess.run(["nvcc", "-O3", "-std=c++17", "-arch=native", source, "-o", program], check=True)
    rows = np.load(state).astype(np.float32)
    rows.tofile(before)
    subprocess.run([program, model, before, side, steps, after], check=True)
    np.save(out, np.fromfile(after, np.float32).reshape(rows.shape))


if __name__ == "__main__":
    main()
