"""What the scripts that compare teem with its peers share. TEEM is the path of its binary."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

HERE = Path(__file__).parent
MARGIN = 1e-5

Array = NDArray[Any]


def teem(*arguments: object) -> Any:
    command = [os.environ["TEEM"], *map(str, arguments), "--json"]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed: {result.stderr}")
    return json.loads(result.stdout)


def peer_ms(peer: str, *arguments: object) -> float | None:
    """The time that a peer's script prints, or None if it could not run."""
    command = [sys.executable, str(HERE / str(arguments[0])), *map(str, arguments[1:])]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"{peer} did not run: {''.join(result.stderr.strip().splitlines()[-1:])}")
        return None
    return float(result.stdout.split()[-1])


def report(workload: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{workload:<28}{ours:>10.3f}  {peer:<16}{theirs:>10.3f}{theirs / ours:>8.2f}", flush=True)


def median_ms(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(1 + repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[1:]) * 1e3
