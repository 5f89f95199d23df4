"""How fast a report's page is in headless Chromium, and how true its map is beside umap-learn's."""

import argparse
import json
import shutil
import time
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import sync_playwright
from scipy.spatial import KDTree

from conceptatlas import open_results
from conceptatlas.explorer.layout import NEIGHBOURS, lay_out
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows

QUERIES = ["e", "the", "Paris", "##ing", "zzzz", "names of", "日本", "19"]
# Each ends when the next frame has been painted.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
SEARCH = f"""async (query) => {{
  const [field, start] = [document.querySelector("input[type=search]"), performance.now()];
  field.value = query;
  field.dispatchEvent(new Event("input"));
  {PAINTED}
  return performance.now() - start;
}}"""
MOVE = f"""async () => {{
  const {{ openModel }} = await import("atlas/model_view.js");
  const start = performance.now();
  openModel.map.move(5, 5);
  {PAINTED}
  return performance.now() - start;
}}"""


def time_page(report: Path, model: str) -> None:
    url = f"{(report / 'index.html').as_uri()}#{urlencode({'view': 'model', 'model': model})}"
    times: dict[str, list[float]] = {"usable": [], "search": [], "open a word": [], "move": []}
    with sync_playwright() as playwright:
        for _ in range(3):
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-gpu"]
            )
            page = browser.new_page(viewport={"width": 1440, "height": 860})
            page.goto(url)
            page.wait_for_selector("main[aria-busy=false] canvas")
            times["usable"].append(
                page.evaluate(f"async () => {{ {PAINTED} return performance.now() }}")
            )
            times["move"] += (page.evaluate(MOVE) for _ in range(5))
            times["search"] += (page.evaluate(SEARCH, query) for query in QUERIES)
            start = time.perf_counter()
            page.press("input[type=search]", "Enter")
            page.wait_for_selector("main[aria-busy=false] #token")
            times["open a word"].append(1000 * (time.perf_counter() - start))
            browser.close()
    for name, values in times.items():
        print(f"{name}: median {median(values):.0f} ms, slowest {max(values):.0f} ms")
    size = sum(path.stat().st_size for path in (report / "data/models" / model).iterdir())
    print(f"data files: {size / 1e6:.0f} MB")


def compare_layouts(project: Path, name: str) -> None:
    from umap import UMAP

    model = open_results(project).embeddings(name)
    unit = unit_rows(model.vectors, model.kept_ids)
    found = nearest_neighbours(unit, NEIGHBOURS)
    with_self = (
        np.c_[np.arange(len(unit)), found.indices],
        np.c_[np.zeros(len(unit)), found.distances],
    )
    for side, layout in {
        "ours": lambda: lay_out(model.vectors, model.kept_ids, found),
        "umap-learn": lambda: UMAP(precomputed_knn=with_self, random_state=0).fit_transform(unit),
    }.items():
        start, points = time.perf_counter(), layout()
        seconds, on_map = (
            time.perf_counter() - start,
            KDTree(points).query(points, NEIGHBOURS + 1)[1],
        )
        kept = (on_map[:, 1:, None] == found.indices[:, None]).any(axis=1).mean()
        print(json.dumps({side: {"seconds": round(seconds, 1), "neighbours kept": round(kept, 3)}}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a folder in which the report has been made")
    parser.add_argument("model")
    parser.add_argument("--layout", action="store_true", help="compare the layouts instead")
    options = parser.parse_args()
    if options.layout:
        compare_layouts(options.project, options.model)
    else:
        time_page(open_results(options.project).path / "report", options.model)
