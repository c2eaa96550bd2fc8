"""The default boids step in Taichi: a counting sort with the payload reordered, and nine row spans."""

from collections.abc import Callable
from typing import Any

import numpy as np
import taichi as ti
from numpy.typing import NDArray
from taichi_grid import Grid


def start(state: NDArray[Any], box: str, device: str) -> tuple[Callable[[int], None], Callable[[], NDArray[Any]]]:
    ti.init(arch=getattr(ti, device), enable_fallback=False, log_level=ti.ERROR)
    count, side, half = len(state), int(float(box) / 1.2) + 2, float(box) / 2
    grid = Grid(count, -0.6 * side, 1.2, [side] * 3)
    pos, vel, spos, svel = (ti.Vector.field(3, ti.f32, count) for _ in range(4))
    ids, sids = ti.field(ti.i32, count), ti.field(ti.i32, count)
    pos.from_numpy(state[:, :3].copy())
    vel.from_numpy(state[:, 3:6].copy())
    ids.from_numpy(np.arange(count, dtype=np.int32))

    @ti.kernel
    def advance():  # type: ignore[no-untyped-def]
        grid.build(pos)
        for i in pos:
            to = grid.slot_of(i, pos[i])
            spos[to], svel[to], sids[to] = pos[i], vel[i], ids[i]
        for i in pos:
            p, v = spos[i], svel[i]
            lo, hi = grid.block_around(p)
            a, n = ti.Vector([0.0, 0.0, 0.0]), 0.0
            for z in range(lo.z, hi.z):
                for y in range(lo.y, hi.y):
                    for j in range(grid.row_start(lo.x, y, z), grid.row_start(hi.x, y, z)):
                        d = spos[j] - p
                        d2 = d.dot(d)
                        if d2 < 1.44 and d2 > 0 and d.dot(v) > 0:
                            a += 1.5 * (svel[j] - v) + d * (3 - 9 * ti.rsqrt(d2))
                            n += 1
            a /= ti.max(n, 1)
            rho = ti.sqrt(p.x * p.x + p.z * p.z)
            q = rho / half
            a.y += (0.6 - 0.4 * q) * ti.cos(0.8 * np.pi * q)
            if rho > 0.1:
                a += ti.Vector([-p.z, 0, p.x]) * (0.05 * (1 - ti.cos(0.625 * np.pi * q)) / rho)
            a -= ti.select(p >= 0, 2.0, -2.0) / ti.max(half - ti.abs(p), 1e-3)
            if ti.abs(p).max() > half:
                a = -200 * p.normalized()
            u = v + a / 60
            v = u.normalized() * ti.math.clamp(u.norm(), 2.0, 7.0)
            pos[i], vel[i], ids[i] = p + v / 60, v, sids[i]

    def run(steps: int) -> None:
        for _ in range(steps):
            advance()
        ti.sync()

    return run, lambda: np.hstack([pos.to_numpy(), vel.to_numpy()])[np.argsort(ids.to_numpy())]
