"""The default boids step in Warp, written as its own examples would."""

from collections.abc import Callable
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

Vectors: Any = wp.array(dtype=wp.vec3)


def start(state: NDArray[Any], box: str, device: str) -> tuple[Callable[[int], None], Callable[[], NDArray[Any]]]:
    wp.config.quiet = True
    wp.init()
    wp.set_device(device)

    @wp.kernel
    def advance(grid: wp.uint64, half: float, pos: Vectors, vel: Vectors, pos2: Vectors, vel2: Vectors) -> None:
        i = wp.hash_grid_point_id(grid, wp.tid())
        p, v = pos[i], vel[i]
        a, n = wp.vec3(), float(0)
        for j in wp.hash_grid_query(grid, p, 1.2):
            d = pos[j] - p
            d2 = wp.dot(d, d)
            if d2 < 1.44 and d2 > 0.0 and wp.dot(d, v) > 0.0:
                a += 1.5 * (vel[j] - v) + d * (3.0 - 9.0 / wp.sqrt(d2))
                n += 1.0
        a = a / wp.max(n, 1.0)
        rho = wp.sqrt(p[0] * p[0] + p[2] * p[2])
        q = rho / half
        a[1] += (0.6 - 0.4 * q) * wp.cos(0.8 * wp.pi * q)
        if rho > 0.1:
            a += wp.vec3(-p[2], 0.0, p[0]) * (0.05 * (1.0 - wp.cos(0.625 * wp.pi * q)) / rho)
        for k in range(3):
            a[k] -= wp.sign(p[k]) * 2.0 / wp.max(half - wp.abs(p[k]), 1e-3)
        if wp.max(wp.abs(p)) > half:
            a = -200.0 * wp.normalize(p)
        u = v + a / 60.0
        moved = wp.normalize(u) * wp.clamp(wp.length(u), 2.0, 7.0)
        vel2[i] = moved
        pos2[i] = p + moved / 60.0

    side = int(float(box) / 1.2) + 2
    grid = wp.HashGrid(side, side, side)
    arrays = [wp.array(state[:, c : c + 3].copy(), dtype=wp.vec3) for c in (0, 3, 0, 3)]

    def run(steps: int) -> None:
        for _ in range(steps):
            grid.build(arrays[0], 1.2)
            wp.launch(advance, len(state), [grid.id, float(box) / 2, *arrays])
            arrays[:] = arrays[2:] + arrays[:2]
        wp.synchronize()

    return run, lambda: np.hstack([arrays[0].numpy(), arrays[1].numpy()])
