"""The page, its scripts, and the index of everything that it can show."""

import hashlib
import json
import os
from base64 import b64encode
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.alignment.measures import MEASURES
from conceptatlas.alignment.summary import pair_finding
from conceptatlas.evaluation.overview import in_words
from conceptatlas.explorer.methods_text import methods_text
from conceptatlas.io.files import write_whole, written_folder
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import small_share

Record = dict[str, Any]

SITE = Path(__file__).with_name("site")
_LISTED = ("headline", "edited", "model", "screened", "output_keys")
_REASONS = {
    "padding": "rows without a token",
    "reserved": "reserved placeholders",
    "special": "special tokens (embeddings.keep_special keeps them)",
    "no_row": "tokens without a row",
    "non_finite": "rows that are not finite",
    "zero": "rows of zeros",
    "restricted": "tokens that its restrict_to model lacks",
}
_REFERENCES = {
    "names": "evaluation.names is off.",
    "places": "evaluation.places is off.",
    "wordnet": "WordNet was not found, or evaluation.wordnet is off.",
}


def write_page(page: Path, assets: Path) -> None:
    with written_folder(assets) as draft:
        write_whole(draft / "style.css", (SITE / "style.css").read_bytes())
        plotly = files("plotly") / "package_data" / "plotly.min.js"
        write_whole(draft / "plotly.min.js", plotly.read_bytes())
    write_whole(page, with_modules("index.html", SITE.glob("*.js")).encode())


def with_modules(page: str, scripts: Iterable[Path]) -> str:
    """A page on disk may import no file, so its import map holds the modules themselves."""
    imports = {
        f"atlas/{script.name}": "data:text/javascript;base64,"
        + b64encode(script.read_bytes().replace(b'from "./', b'from "atlas/')).decode()
        for script in sorted(scripts)
    }
    modules = json.dumps({"imports": imports})
    digest = b64encode(hashlib.sha256(modules.encode()).digest()).decode()
    html = (SITE / page).read_text("utf-8").replace("{hash}", f"sha256-{digest}")
    return html.replace("{modules}", modules)


def report_index(
    models: dict[str, Record],
    alignment: pa.Table,
    matching: pa.Table,
    edits: dict[str, Record],
    dropped: list[list[str]],
    studies: dict[str, dict[str, Record]],
) -> Record:
    """``studies`` has, for each stage, the summaries that describe themselves."""
    summaries = [(name, summary) for stage in studies.values() for name, summary in stage.items()]
    runs = [*edits.items(), *summaries]
    pairs = [pair | {"finding": pair_finding(pair)} for pair in alignment.to_pylist()]
    shown = ("model", "edit", "verdict", "is_demo", "edited")
    return {
        "models": [{"name": name, **_described(summary)} for name, summary in models.items()],
        "alignment": pairs,
        "ks": provenance(alignment)["settings"]["k"],
        "measures": [(name, MEASURES[name]) for name in alignment.column_names if name in MEASURES],
        "matching": matching.to_pylist(),
        "edits": [
            {"name": name, "headline": data["words"]["headline"][0]}
            | {key: data[key] for key in shown}
            for name, data in edits.items()
        ],
        **{
            stage: [
                {"name": name} | {key: study[key] for key in _LISTED if key in study}
                for name, study in found.items()
            ]
            for stage, found in studies.items()
        },
        "omissions": [
            *omissions(models, pairs, edits, dropped),
            *((name, text) for name, summary in summaries for text in summary["omissions"]),
        ],
        "methods": " ".join(
            [
                methods_text(models, provenance(alignment), edits),
                *(study["methods"] for _, study in summaries),
            ]
        ),
        "settings": [
            *((name, _described(summary)["settings"]) for name, summary in models.items()),
            ("alignment", provenance(alignment)["settings"]),
            *(
                (f"{name} ({stage})", _shown(run["provenance"]["settings"]))
                for stage, found in ({"edits": edits} | studies).items()
                for name, run in found.items()
            ),
        ],
        "versions": _versions(models, [run for _, run in runs]),
        "data": [
            {
                "experiment": name,
                "role": role,
                "source": without_folder(cited["source"]),
                "sha256": cited["sha256"],
            }
            for name, data in runs
            for role, cited in data["provenance"]["data"].items()
        ],
    }


def _described(summary: Record) -> Record:
    facts = summary["hierarchy"]["model"]
    headlines = [
        row | {"finding": in_words(row), "shown_base_rate": small_share(row["base_rate"])}
        for row in summary["headlines"]
    ]
    return {key: summary[key] for key in ("tokens", "levels", "stability_runs")} | {
        "headlines": headlines,
        "source": facts["source"] if facts.get("revision") else without_folder(facts["source"]),
        "revision": facts.get("revision"),
        "sha256": facts["sha256"],
        "width": facts["shape"][1],
        "can_run": "dtype" in facts,  # only checkpoints record one
        "settings": _shown(
            summary["hierarchy"]["settings"] | {"evaluation": summary["evaluation"]["settings"]}
        ),
    }


def _shown(value: Any) -> Any:
    """Leave out folders, and cut the long lists of terms and templates, which have tables."""
    if isinstance(value, dict):
        return {key: _shown(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [*map(_shown, value[:20]), *[f"and {len(value) - 20} more"] * (len(value) > 20)]
    if not isinstance(value, str) or "/" not in value:
        return value
    # A hub id or a term can hold a slash too, but names no file of the project.
    is_path = value.startswith(("/", "~", ".")) or os.path.lexists(value)
    return without_folder(value) if is_path else value


def without_folder(source: str) -> str:
    """The report is passed on, and should not tell where things lie on its maker's disk."""
    return source if "://" in source else Path(source).name


def _versions(models: dict[str, Record], runs: list[Record]) -> dict[str, list[str]]:
    records = [model[stage] for model in models.values() for stage in ("hierarchy", "evaluation")]
    records += [data["provenance"] for data in runs]
    used = sorted({item for record in records for item in record["packages"].items()})
    return {name: [version for other, version in used if other == name] for name, _ in used}


def omissions(
    models: dict[str, Record],
    pairs: list[Record],
    edits: dict[str, Record],
    dropped: list[list[str]],
) -> Iterator[tuple[str, str]]:
    """Yield a subject and a sentence for each."""
    for name, summary in models.items():
        if counts := summary["excluded"]:
            listed = "; ".join(
                f"{_REASONS[why]}: {count:,}" for why, count in sorted(counts.items())
            )
            yield name, f"Set aside: {listed}."
        if rough := summary["hierarchy"].get("approximate_search"):
            yield (
                name,
                f"Its approximate search missed about {1 - rough['recall']:.0%} of the neighbours.",
            )
        if not summary["stability_runs"]:
            yield name, "Stability is unknown, since stability.runs is 0."
        if unmatched := summary["unmatched_words"]:
            yield name, f"{unmatched:,} of your words are no single token, so precision omits them."
    used = {name for summary in models.values() for name in summary["evaluation"]["references"]}
    yield from (
        (name, f"Not scored: {why}") for name, why in _REFERENCES.items() if name not in used
    )
    for pair in pairs:
        if pair["note"]:
            yield (
                f"{pair['model_a']} and {pair['model_b']}",
                f"No score at k = {pair['k']}: {pair['note']}.",
            )
    for name, data in edits.items():
        if data["is_demo"]:
            yield name, "Real benchmarks were not used. 'data: real' under debias gives evidence."
        remarks = data["words"]["opening"]
        yield from ((name, text) for text in remarks if text.startswith(("Warning", "Not scored")))
    yield from ((name, f"This {kind}'s model is not in this run.") for kind, name in dropped)
