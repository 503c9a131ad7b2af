"""Holds replays against the steps that steps.py timed, and prints the errors in percent. Needs no GPU.

    python3 scripts/record/errors.py build/rackcast FOLDER [FOLDER_OF_ANOTHER_GPU THAT_GPU]

A process's first recording is held against its step before that, and later ones against its step after them.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path


def measured(folder: Path) -> dict[str, tuple[float, float]]:
    with (folder / "steps.csv").open() as table:
        return {name: (float(before) / 1e3, float(after) / 1e3) for name, before, _, after in csv.reader(table)}


def replay(rackcast: str, trace: Path, *words: str) -> dict:
    command = [rackcast, "run", "replay", f"trace={trace}", *words, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def error(report: dict, seconds: float) -> str:
    low, high = report["time_interval_s"]
    return f"{100 * (report['time_s'] / seconds - 1):+.1f}{'' if low <= seconds <= high else ' (outside)'}"


def main(rackcast: str, folder: Path, other: list[str]) -> None:
    elsewhere = measured(Path(other[0])) if other else {}
    print("program\tlimit\tstep_ms\trecorded\tfirst\tlater\tother_gpu\tother_gpu_as_recorded")
    for name, (before, after) in measured(folder).items():
        trace = folder / f"{name}.shapes.json.gz"
        first = replay(rackcast, trace)
        limit = "gpu" if first["critical_path_s"]["kernels"] > first["time_s"] / 2 else "host"
        later = [error(replay(rackcast, path), after) for path in sorted(folder.glob(f"{name}.*")) if path != trace]
        row = [name, limit, f"{before * 1e3:.1f}", f"{100 * (first['metrics']['recorded_step'] / before - 1):+.1f}"]
        row += [error(first, before), " ".join(later)]
        if name in elsewhere:
            row += [error(replay(rackcast, trace, f"gpu={other[1]}"), elsewhere[name][0])]
            row += [f"{100 * (first['time_s'] / elsewhere[name][0] - 1):+.1f}"]
        print("\t".join(row))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:])
