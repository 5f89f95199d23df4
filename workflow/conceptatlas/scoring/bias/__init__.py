"""The registry of bias benchmarks. Each is a `BiasBenchmark` in a module here.

Its name is also its key under ``debias.bias``, and its ``dataset`` in the results.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Benchmark(NamedTuple):
    code: str  # module:class
    title: str
    clusters: str = "pairs"  # what its intervals resample
    address: str | None = None  # what "real" stands for, unless datasets/catalogue.py says
    is_default: bool = False  # the others run only where the config gives their files
    has_parts: bool = False  # it is published as several files

    def load(self) -> Any:
        return resolve_name(f"{__name__}.{self.code}")()


BENCHMARKS = {
    "bbq": Benchmark("bbq:BBQ", "BBQ", "templates", is_default=True, has_parts=True),
    "crows_pairs": Benchmark("crows_pairs:CrowsPairs", "CrowS-Pairs", is_default=True),
    "stereoset": Benchmark(
        "stereoset:StereoSet",
        "StereoSet's items",
        "target terms",
        "https://raw.githubusercontent.com/moinnadeem/StereoSet/"
        "ead7d086a64a192a1eca88e0dd2fd163de375218/data/dev.json",
    ),
}
