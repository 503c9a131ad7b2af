"""Times a program's step without the profiler, and then profiles it. Needs PyTorch and a GPU.

    python3 scripts/record/steps.py FOLDER PROGRAM

It writes FOLDER/PROGRAM.OPTIONS.json.gz for each of OPTIONS, and adds a row to FOLDER/steps.csv: the program, its step
in ms, the spread of that in percent, and its step once the profiler has stopped.
"""

import statistics
import sys
import time
from pathlib import Path

import torch
from programs import FITTED, LEFT_OUT, Step
from torch.profiler import profile, schedule

OPTIONS = {"shapes": {"record_shapes": True}, "plain": {}, "stacks": {"record_shapes": True, "with_stack": True}}
WARM_SECONDS, TIMED_SECONDS = 1.2, 2.0
MOST_WARMUP = 120


def run_for(step: Step, seconds: float) -> list[float]:
    times: list[float] = []
    while sum(times) < seconds or len(times) < 5:
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return times


def record(step: Step, path: Path, options: dict[str, bool], warmup: int) -> None:
    with profile(schedule=schedule(wait=0, warmup=warmup, active=3, repeat=1), **options) as profiler:
        for _ in range(warmup + 3):
            step()
            torch.cuda.synchronize()
            profiler.step()
    profiler.export_chrome_trace(str(path))


def main(folder: Path, name: str) -> None:
    with torch.device("cuda"):
        step = (FITTED | LEFT_OUT)[name]()
    run_for(step, 0)
    # A GPU that has stood still, as it does while the profiler starts, runs above its sustained clock for a while.
    warmup = min(MOST_WARMUP, len(run_for(step, WARM_SECONDS)))
    low, median, high = statistics.quantiles(run_for(step, TIMED_SECONDS))
    for kind, options in OPTIONS.items():
        record(step, folder / f"{name}.{kind}.json.gz", options, warmup)
    after = statistics.median(run_for(step, 1))
    with (folder / "steps.csv").open("a") as table:
        print(f"{name},{median * 1e3:.3f},{100 * (high - low) / median:.1f},{after * 1e3:.3f}", file=table)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
