"""One row of the benchmark's table, and the measurements behind it."""

import importlib
import statistics
import sys
import time
import tracemalloc
from dataclasses import dataclass

SPEEDUP = "× as fast"
TIME_RATIO = "× its time"
MEGABYTES = "MB"

IDLE_SECONDS = 0.01

TABLE_HEADER = (
    "| Benchmark | Baseline | Time | Baseline time | Result | Required | Target | Peak memory "
    "| Results | Status |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|---|---|"
)


@dataclass(frozen=True)
class Comparison:
    """With the unit `MEGABYTES`, the result is `peak_mb` instead of a ratio of the two times."""

    name: str
    baseline_name: str
    elapsed_seconds: float | None
    baseline_seconds: float | None
    required_ratio: float
    target_ratio: float | None = None
    unit: str = SPEEDUP
    peak_mb: float | None = None
    results_match: bool | None = None

    @property
    def result(self):
        if self.unit == MEGABYTES:
            return self.peak_mb
        if self.unit == SPEEDUP:
            return self.baseline_seconds / self.elapsed_seconds
        return self.elapsed_seconds / self.baseline_seconds

    @property
    def is_passing(self):
        results_differ = self.results_match is not None and not self.results_match
        return self._meets_limit(self.required_ratio) and not results_differ

    def format_row(self):
        cells = [
            self.name,
            self.baseline_name,
            _format_duration(self.elapsed_seconds),
            _format_duration(self.baseline_seconds),
            f"{_format_number(self.result)} {self.unit}",
            f"{self.required_ratio:g}" if self.required_ratio else "",
            "" if self.target_ratio is None else f"{self.target_ratio:g}",
            "" if self.peak_mb is None else f"{self.peak_mb:,.0f} MB",
            "" if self.results_match is None else "match" if self.results_match else "DIFFER",
            self._format_status(),
        ]
        return f"| {' | '.join(cells)} |"

    def _format_status(self):
        if not self.is_passing:
            return "FAILS"
        if self.target_ratio is not None and self._meets_limit(self.target_ratio):
            return "target met"
        return "passes" if self.required_ratio else "below target"

    def _meets_limit(self, limit):
        return self.result >= limit if self.unit == SPEEDUP else self.result <= limit


def run_benchmark(name):
    """Print each row of `bench_<name>.py` as it is measured; exit with 1 unless all pass."""
    module = importlib.import_module(f"tests.benchmarks.bench_{name}")
    is_passing = True
    for comparison in module.generate_comparisons():
        print(comparison.format_row(), flush=True)
        is_passing &= comparison.is_passing
    sys.exit(0 if is_passing else 1)


def measure_best_time(function, max_runs=5, timeout_seconds=4.0):
    """Return the shortest time of up to `max_runs` calls, and the last result."""
    durations = []
    while len(durations) < max_runs and sum(durations) < timeout_seconds:
        start = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start)
    return min(durations), result


def wait_until_idle(timeout_seconds=0.5):
    """OpenMP and BLAS threads spin for up to 0.1 s after a call, which would slow the next."""
    for _ in range(round(timeout_seconds / IDLE_SECONDS)):
        start = time.process_time()
        time.sleep(IDLE_SECONDS)
        if time.process_time() - start < IDLE_SECONDS / 10:
            return


def measure_median_times(functions, min_runs=3, max_runs=21, timeout_seconds=1.0):
    """Call `functions` in turn, repeatedly. Return the median time and the last result of each."""
    durations = [[] for _ in functions]
    results = [None] * len(functions)
    for run_index in range(max_runs):
        if run_index >= min_runs and sum(map(sum, durations)) > timeout_seconds:
            break
        for index, function in enumerate(functions):
            wait_until_idle()
            seconds, results[index] = measure_best_time(function, max_runs=1)
            durations[index].append(seconds)
    return [statistics.median(values) for values in durations], results


def measure_peak_megabytes(function):
    """Return the peak of what Python and numpy allocate during one untimed call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _format_duration(seconds):
    if seconds is None:
        return ""
    return f"{_format_number(seconds * 1000)} ms" if seconds < 1 else f"{_format_number(seconds)} s"


def _format_number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
