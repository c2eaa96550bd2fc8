"""The grid of the Taichi peers: a counting sort, whose rows of cells are spans of slots."""

from typing import TYPE_CHECKING, Any

import taichi as ti

if TYPE_CHECKING:
    Field = Any
else:
    Field = ti.template()


@ti.data_oriented
class Grid:
    def __init__(self, count: int, origin: float, width: float, sides: list[int]) -> None:
        self.origin, self.width, self.sides = origin, width, ti.Vector(sides)
        self.length, self.lines = sides[0], sides[1] * sides[2]
        self.start = ti.field(ti.i32, self.length * self.lines + 1)
        self.rows, self.rank = ti.field(ti.i32, self.lines), ti.field(ti.i32, count)

    @ti.func
    def cell_of(self, p: ti.math.vec3) -> ti.math.ivec3:
        return ti.math.clamp(ti.floor((p - self.origin) / self.width, ti.i32), 0, self.sides - 1)

    @ti.func
    def key_of(self, c: ti.math.ivec3) -> ti.i32:
        return c.x + self.length * (c.y + self.sides.y * c.z)

    @ti.func
    def build(self, points: Field):  # type: ignore[no-untyped-def]  # Taichi takes `-> None` for a result.
        for c in range(self.length * self.lines):
            self.start[c] = 0
        for i in points:
            self.rank[i] = ti.atomic_add(self.start[self.key_of(self.cell_of(points[i]))], 1)
        for r in self.rows:
            total = 0
            for x in range(self.length):
                total += self.start[r * self.length + x]
            self.rows[r] = total
        for _ in range(1):
            total = 0
            for r in range(self.lines):
                held = self.rows[r]
                self.rows[r] = total
                total += held
            self.start[self.length * self.lines] = total
        for r in self.rows:
            total = self.rows[r]
            for x in range(self.length):
                held = self.start[r * self.length + x]
                self.start[r * self.length + x] = total
                total += held

    @ti.func
    def slot_of(self, i: ti.i32, p: ti.math.vec3) -> ti.i32:
        return self.start[self.key_of(self.cell_of(p))] + self.rank[i]

    @ti.func
    def block_around(self, p: ti.math.vec3):  # type: ignore[no-untyped-def]
        return ti.max(self.cell_of(p) - 1, 0), ti.min(self.cell_of(p) + 2, self.sides)

    @ti.func
    def row_start(self, x: ti.i32, y: ti.i32, z: ti.i32) -> ti.i32:
        return self.start[self.key_of(ti.Vector([x, y, z]))]
