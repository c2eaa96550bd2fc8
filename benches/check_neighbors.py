"""Checks `teem neighbors` on both back ends against ASE and SciPy, with files that ASE writes.

TEEM=target/debug/teem python benches/check_neighbors.py
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import ase.build
import ase.io
import numpy as np
from ase import Atoms
from ase.neighborlist import neighbor_list
from common import Array, teem
from scipy.spatial import cKDTree

BACKENDS = ("gpu", "cpu")


def structures() -> Iterator[tuple[str, Atoms, float]]:
    random = np.random.default_rng(0)
    yield "one atom", Atoms("Po", positions=[[0.3, -7, 1]], cell=[3.35] * 3, pbc=True), 11.0
    yield "primitive", ase.build.bulk("Si"), 7.0
    yield "hexagonal", ase.build.bulk("Mg").repeat((3, 2, 1)), 6.1
    yield "large", ase.build.bulk("Cu").repeat(9), 4.0
    yield "slab", ase.build.fcc111("Pt", (2, 3, 4), vacuum=6.0), 6.0
    yield "slab without a third vector", ase.build.fcc100("Al", (1, 1, 3)), 6.0
    yield "wire", ase.build.nanotube(4, 4, length=1), 5.3
    yield "molecule", ase.build.molecule("C6H6"), 2.7
    skewed = np.array([[4.0, 0, 0], [27.1, 3.5, 0], [-13.3, 18.2, 3.0]])
    for pbc in ([1, 1, 1], [1, 0, 1], [0, 1, 0]):
        yield f"very skewed {pbc}", Atoms("H7", random.uniform(-3, 3, (7, 3)), cell=skewed, pbc=pbc), 4.5


def scattered(atoms: Atoms) -> Atoms:
    """Each atom is shaken a little, and moved out of the cell."""
    random, moved = np.random.default_rng(1), atoms.copy()
    moved.positions += (random.integers(-4, 5, (len(atoms), 3)) * atoms.pbc) @ atoms.cell.array
    moved.positions += random.normal(0, 0.02, (len(atoms), 3))
    return moved


def full_list(atoms: Atoms, radius: float) -> Array:
    rows = np.column_stack(neighbor_list("ijSdD", atoms, radius))
    return np.asarray(rows[np.lexsort(rows[:, 4::-1].T)])


def expect(what: str, ours: Array, theirs: Array) -> None:
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, rtol=0, atol=1e-9):
        sys.exit(f"{what}: teem's {len(ours)} rows are not the {len(theirs)} expected")


def neighbors(path: Path, *arguments: object) -> Array:
    out = path.with_name("pairs.npy")
    teem("neighbors", path, *arguments, "--out", out)
    return np.asarray(np.load(out))


def check_cells(folder: Path, backend: str) -> None:
    path, columns = folder / "atoms.xyz", ["--with", "shift,distance,vector", "--backend", backend]
    for name, atoms, radius in structures():
        ase.io.write(path, scattered(atoms))
        written = ase.io.read(path)
        assert isinstance(written, Atoms)
        full = full_list(written, radius)
        expect(f"{name} on {backend}", neighbors(path, "--radius", radius, "--full", *columns), full)
        is_forwards = [(j - i, *shift) > (0, 0, 0, 0) for i, j, *shift in full[:, :5]]
        expect(f"half of {name} on {backend}", neighbors(path, "--radius", radius, *columns), full[is_forwards])

        k = min(12, int(np.bincount(full[:, 0].astype(int)).min()))
        nearest = np.concatenate([np.sort(full[full[:, 0] == i, 5])[:k] for i in range(len(written))])
        expect(f"nearest in {name} on {backend}", neighbors(path, "--nearest", k, *columns)[:, 5], nearest)

    ase.io.write(path, [scattered(atoms) for _, atoms, _ in structures()])
    lists = [full_list(frame, 4.2) for frame in ase.io.iread(path)]
    frames = np.vstack([np.insert(rows, 0, frame, axis=1) for frame, rows in enumerate(lists)])
    expect(f"frames on {backend}", neighbors(path, "--radius", 4.2, "--all-frames", "--full", *columns), frames)


def check_files(folder: Path) -> None:
    atoms = scattered(ase.build.bulk("NaCl", "rocksalt", 5.64).repeat(2))
    atoms.info |= {"note": 'pbc="F F F", or so they say', "energy": -1.5, "stress": np.eye(3)}
    atoms.set_velocities(np.ones((len(atoms), 3)))
    atoms.set_tags(range(len(atoms)))
    for name, options in [
        ("a.extxyz", {}),
        ("a.xyz.gz", {}),
        ("plain.xyz", {"format": "xyz"}),
        ("rows.xyz", {"vec_cell": True}),
        ("order.xyz", {"columns": ["numbers", "tags", "symbols", "positions"]}),
    ]:
        ase.io.write(folder / name, atoms, **options)  # type: ignore[arg-type]
        written = ase.io.read(folder / name)
        assert isinstance(written, Atoms)
        ours = neighbors(folder / name, "--radius", 9, "--full", "--with", "shift,distance,vector")
        expect(name, ours, full_list(written, 9.0))


def check_nearest(folder: Path, backend: str) -> None:
    random, path, other = np.random.default_rng(2), folder / "points.npy", folder / "other.npy"
    # The density falls a millionfold from the middle outwards.
    cloud = random.normal(size=(6000, 3)) * 10 ** random.uniform(-1, 1, (6000, 1))
    for name, points, k, box in [
        ("a clump", cloud, 20, None),
        ("a survey", cloud + [500_000.12, 4_100_000.34, 12.5], 5, None),
        ("a plane", cloud[:, :2], 256, None),
        ("a box", cloud[:300] % 7, 150, 7.0),
    ]:
        np.save(path, points)
        np.save(other, points[::3] * 0.999)
        flags = ["--nearest", k, "--backend", backend, *(["--periodic", "7,7,7"] if box else [])]
        theirs = cKDTree(points, boxsize=box).query(points, k + 1)[1][:, 1:]
        expect(f"{name} on {backend}", neighbors(path, *flags)[:, 1], theirs.ravel())
        theirs = cKDTree(points, boxsize=box).query(np.load(other), k)[1]
        expect(f"against {name} on {backend}", neighbors(other, "--against", path, *flags)[:, 1], theirs.ravel())


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        check_files(Path(name))
        for backend in BACKENDS:
            check_cells(Path(name), backend)
            check_nearest(Path(name), backend)
    print("teem's pairs and shifts are ASE's, and its nearest are SciPy's")


if __name__ == "__main__":
    main()
