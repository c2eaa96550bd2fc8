"""The default fluid step in Taichi: the same substeps, passes and builds, on the grid of the boids."""

from collections.abc import Callable
from typing import Any

import numpy as np
import taichi as ti
from numpy.typing import NDArray
from taichi_grid import Field, Grid

SPACING, SUBSTEPS, SUBSTEPS_PER_BUILD = 0.05, 12, 6
DT = 1 / (60 * SUBSTEPS)
SOUND = 1.056 * SPACING / DT
KERNEL_SCALE = 1 / np.pi / 0.987


def start(state: NDArray[Any], box: str, device: str) -> tuple[Callable[[int], None], Callable[[], NDArray[Any]]]:
    ti.init(arch=getattr(ti, device), enable_fallback=False, log_level=ti.ERROR)
    count, tank = len(state), ti.Vector([float(side) for side in box.split(",")])
    grid = Grid(count, 0, 2 * SPACING, [int(side / (2 * SPACING)) + 1 for side in tank])
    pos, vel, spos, svel, midway, smidway = (ti.Vector.field(3, ti.f32, count) for _ in range(6))
    ids, sids, compression = ti.field(ti.i32, count), ti.field(ti.i32, count), ti.field(ti.f32, count)
    pos.from_numpy(state[:, :3].copy())
    vel.from_numpy(state[:, 3:6].copy())
    ids.from_numpy(np.arange(count, dtype=np.int32))

    @ti.func
    def wall_slope(p: ti.math.vec3) -> ti.math.vec3:
        return ti.math.clamp((0.8 - ti.min(p, tank - p) / SPACING) / 0.3, 0, 1)

    @ti.kernel
    def build(pos: Field, vel: Field, spos: Field, svel: Field):  # type: ignore[no-untyped-def]
        for i in pos:
            midway[i] = pos[i] + vel[i] * (DT * SUBSTEPS_PER_BUILD / 2)
        grid.build(midway)
        for i in pos:
            to = grid.slot_of(i, midway[i])
            spos[to], svel[to], sids[to], smidway[to] = pos[i], vel[i], ids[i], midway[i]
        for i in pos:
            ids[i] = sids[i]

    @ti.kernel
    def substep(pos: Field, vel: Field, new_pos: Field, new_vel: Field):  # type: ignore[no-untyped-def]
        for i in pos:
            p, total = pos[i], 0.0
            lo, hi = grid.block_around(smidway[i])
            for z in range(lo.z, hi.z):
                for y in range(lo.y, hi.y):
                    for j in range(grid.row_start(lo.x, y, z), grid.row_start(hi.x, y, z)):
                        squared = (pos[j] - p).norm_sqr() / SPACING**2
                        if squared < 4:
                            r = ti.sqrt(squared)
                            total += 0.25 * (2 - r) ** 3 - ti.max(1 - r, 0) ** 3
            sides = 1 - 0.15 * wall_slope(p) ** 2
            compression[i] = ti.math.clamp(KERNEL_SCALE * total - sides.x * sides.y * sides.z, 0, 0.2)
        for i in pos:
            p, v, own, push = pos[i], vel[i], compression[i], ti.Vector([0.0, 0.0, 0.0])
            lo, hi = grid.block_around(smidway[i])
            for z in range(lo.z, hi.z):
                for y in range(lo.y, hi.y):
                    for j in range(grid.row_start(lo.x, y, z), grid.row_start(hi.x, y, z)):
                        d = (pos[j] - p) / SPACING
                        squared = d.norm_sqr()
                        if squared < 4:
                            closeness = ti.rsqrt(ti.max(squared, 1e-12))
                            r = squared * closeness
                            pressure = own + compression[j] - 0.1 / SOUND * (vel[j] - v).dot(d) / (squared + 0.01)
                            push -= pressure * (0.75 * (2 - r) ** 2 - 3 * ti.max(1 - r, 0) ** 2) * closeness * d
            sides = 1 - 0.15 * wall_slope(p) ** 2
            walls = own * ti.select(p < tank / 2, 1.0, -1.0) * wall_slope(p) * sides.yzx * sides.zxy
            change = ((KERNEL_SCALE * push + walls) * (SOUND**2 / SPACING) - ti.Vector([0, 9.81, 0])) * DT
            v = ti.math.clamp(v + change, -SOUND / 2, SOUND / 2)
            wanted = p + (v + 0.35 * change) * DT
            p = ti.math.clamp(wanted, SPACING / 2, tank - SPACING / 2)
            new_pos[i], new_vel[i] = p, ti.math.clamp(v + (p - wanted) / DT, ti.min(v, 0), ti.max(v, 0))

    def run(steps: int) -> None:
        # Each kernel writes the other pair of fields, and a step has an even number of kernels.
        fields = [pos, vel, spos, svel]
        for kernel in ([build] + [substep] * SUBSTEPS_PER_BUILD) * (SUBSTEPS // SUBSTEPS_PER_BUILD * steps):
            kernel(*fields)
            fields = fields[2:] + fields[:2]
        ti.sync()

    return run, lambda: np.hstack([pos.to_numpy(), vel.to_numpy()])[np.argsort(ids.to_numpy())]
