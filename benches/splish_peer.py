"""Times a second of teem's dam break in SPlisHSPlasH's DFSPH, with the settings of its own dam break.

python splish_peer.py COLUMN.npy TANK OUT.npz

It prints the milliseconds. OUT gets the last positions, and the mean compression at each of its steps.
"""

import ctypes
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import Array

SPACING = 0.05


def scene(column: list[float], tank: list[float]) -> dict[str, object]:
    solver = {"minIterations": 2, "maxIterations": 100, "maxError": 0.05, "maxErrorV": 0.1}
    # It leaves a spacing between a block's corner and its first particle, where teem leaves half of one.
    return {
        "Configuration": {
            "particleRadius": SPACING / 2,
            "simulationMethod": 4,
            "timeStepSize": 0.005,
            "cflMethod": 1,
            "cflFactor": 1,
            "cflMaxTimeStepSize": 0.005,
            "boundaryHandlingMethod": 2,
            "DFSPH": solver,
        },
        "Materials": [{"id": "Fluid", "viscosityMethod": 1, "Standard viscosity": {"viscosity": 0.01}}],
        "RigidBodies": [
            {
                "geometryFile": str(Path(sys.prefix, "bin/data/models/UnitBox.obj")),
                "translation": [side / 2 for side in tank],
                "scale": [side + SPACING for side in tank],
                "isWall": True,
                "mapInvert": True,
                "mapResolution": [40, 30, 20],
            }
        ],
        "FluidBlocks": [{"denseMode": 0, "start": [-SPACING / 2] * 3, "end": [side + SPACING for side in column]}],
    }


def main() -> None:
    start, tank, out = sys.argv[1:]
    # Its wheel has part of OpenGL, and crashes if that loads before the system's.
    ctypes.CDLL("libGL.so.1", ctypes.RTLD_GLOBAL)
    import pysplishsplash as sph

    with tempfile.TemporaryDirectory() as folder:
        path, column = Path(folder, "scene.json"), np.load(start)[:, :3].max(axis=0).tolist()
        path.write_text(json.dumps(scene(column, [float(side) for side in tank.split(",")])))
        base = sph.Exec.SimulatorBase()
        base.init(sceneFile=str(path), outputDir=folder, useGui=False, useCache=False, initialPause=False)
        base.initSimulation()
        model = sph.Simulation.getCurrent().getFluidModel(0)
        clock, compressions = [], []

        def field(name: str) -> Array:
            return np.array(model.getFieldBuffer(name))[: model.numActiveParticles()]

        def after_step() -> None:
            clock.append(time.perf_counter())
            compressions.append(np.maximum(field("density") / model.getDensity0() - 1, 0).mean())

        base.setTimeStepCB(after_step)
        base.setValueFloat(base.STOP_AT, 1.0)
        base.runSimulation()
        np.savez(out, positions=field("position"), compressions=compressions)
        base.cleanup()
    # From the end of its first step, which leaves out the making of its map of the walls.
    print((clock[-1] - clock[0]) * 1e3)


if __name__ == "__main__":
    main()
