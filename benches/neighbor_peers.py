"""Times teem's neighbour searches on the CPU beside vesin, matscipy-neighbours and SciPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from common import MARGIN, Array, median_ms, report, teem
from scipy.spatial import cKDTree

COUNTS = (100, 1000, 10_000, 100_000, 1_000_000)
# The peers keep 28 bytes a pair or more, so larger lists would measure the memory.
MOST_PAIRS = 120_000_000
OPEN = np.zeros((3, 3))


def water(count: int) -> tuple[Array, Array]:
    """100 atoms to a cubic nanometre, in molecules that lie in the file as a simulation leaves them."""
    random, side = np.random.default_rng(count), (count / 100) ** (1 / 3)
    oxygens = random.uniform(0, side, (count // 3 + 1, 1, 3))
    bonds = random.normal(size=(len(oxygens), 3, 3))
    bonds *= np.array([0, 0.1, 0.1])[:, None] / np.linalg.norm(bonds, axis=2, keepdims=True)
    return (oxygens + bonds).reshape(-1, 3)[:count], side * np.eye(3)


def crystal(count: int) -> tuple[Array, Array]:
    """Warm copper, in copies of its primitive cell, whose angles are 60 degrees."""
    primitive, side = 0.1805 * (1 - np.eye(3)), round(count ** (1 / 3))
    copies = np.array([side, side, round(count / side**2)])
    sites = np.indices(tuple(copies)).reshape(3, -1).T @ primitive
    return sites + np.random.default_rng(count).normal(0, 0.005, sites.shape), copies[:, None] * primitive


def scan(count: int) -> tuple[Array, Array]:
    """Rolling ground, 100 points to a square metre."""
    random = np.random.default_rng(count)
    x, y = random.uniform(0, (count / 100) ** 0.5, (2, count))
    return np.column_stack([x, y, np.sin(x) * np.cos(0.7 * y) + random.normal(0, 0.01, count)]), OPEN


def cases() -> Iterator[tuple[str, Array, Array, float]]:
    for make, radius, each in [(water, 0.5, 27), (water, 1.2, 362), (crystal, 0.6, 39), (scan, 0.3, 14)]:
        for count in (count for count in COUNTS if count * each <= MOST_PAIRS):
            points, cell = make(count)
            yield f"{make.__name__} {count}, R {radius}", points, cell.astype(np.float32).astype(np.float64), radius


def pairs(folder: Path) -> None:
    """Each makes arrays of i, j and, in a cell, the shifts. matscipy-neighbours has only full lists."""
    import matscipy_neighbours
    import vesin

    path = folder / "points.npy"
    for name, points, cell, radius in cases():
        np.save(path, points)
        is_periodic = bool(cell.any())
        quantities = "ijS" if is_periodic else "ij"
        flags = [f"--cell={','.join(map(str, cell.flat))}"] if is_periodic else []
        found = teem("neighbors", path, "--radius", radius, *flags, "--backend", "cpu")["pairs"]

        calculator = vesin.NeighborList(cutoff=radius, full_list=False)
        with_vesin = partial(calculator.compute, points, cell, is_periodic, quantities, copy=False)
        box = cell if is_periodic else np.diag(np.ptp(points, axis=0) + 1e-3)
        with_matscipy = partial(
            matscipy_neighbours.neighbour_list,
            quantities,
            cutoff=radius,
            positions=points if is_periodic else points - points.min(axis=0),
            cell=box,
            pbc=[is_periodic] * 3,
        )
        times = {}
        for peer, work, ways in [("vesin", with_vesin, 1), ("matscipy", with_matscipy, 2)]:
            if abs(len(work()[0]) / ways - found) > MARGIN * found:
                raise SystemExit(f"{name}: {peer} has other pairs than teem's {found}")
            times[peer] = median_ms(work, max(3, min(101, 10_000_000 // max(found, 1))))

        vectors = [f"--set={key}={','.join(map(str, vector))}" for key, vector in zip("abc", cell, strict=True)]
        ours = teem("bench", "pairs", "--load", path, f"--set=radius={radius}", *vectors, "--backend", "cpu")
        fastest = min(times, key=times.__getitem__)
        report(name, ours["results"][0]["ms"], fastest, times[fastest])


def nearest(folder: Path) -> None:
    """The 20 nearest of a million, with the tree's build, on all cores."""
    random, path = np.random.default_rng(0), folder / "points.npy"
    uniform = random.uniform(0, 100, (1_000_000, 3))
    clumped = random.normal(size=(1_000_000, 3)) * 10 ** random.uniform(-1, 1, (1_000_000, 1))
    for name, points in [("uniform", uniform), ("clumped", clumped), ("scan", scan(1_000_000)[0])]:

        def with_scipy(points: Array = points) -> Array:
            return np.asarray(cKDTree(points).query(points, 21, workers=-1)[1])

        np.save(path, points)
        teem("neighbors", path, "--nearest", 20, "--backend", "cpu", "--out", folder / "pairs.npy")
        if not np.array_equal(np.load(folder / "pairs.npy")[:, 1], with_scipy()[:, 1:].ravel()):
            raise SystemExit(f"the nearest of the {name} points are not SciPy's")
        ours = teem("bench", "nearest", "--load", path, "--backend", "cpu")["results"][0]["ms"]
        report(f"20 nearest, {name}", ours, "scipy", median_ms(with_scipy, 3))
