"""An audit as one page that needs no other file, for a reader who has never heard of a logit."""

from pathlib import Path

from conceptatlas.auditing.findings import title_of
from conceptatlas.auditing.result import AuditTables
from conceptatlas.datasets.shipped import MODEL_WRITTEN
from conceptatlas.explorer.audit_data import audit_data
from conceptatlas.explorer.single_page import about_the_model, write_page
from conceptatlas.io.text import first_few, printable, shortened

_READ = {
    "sequence": "The model classified or scored each text.",
    "tokens": "The model tagged the words of each text, and the tag of the term was read.",
    "language": "The model filled a blank (___), and its liking for two lists of words was read.",
    "pair": "The model read each text together with a query, and scored the two.",
    "embedder": "The model scored how well each text matches a query, as it does in a search.",
    "decision": "The model was asked each question, and the first word of its answer was read.",
    "function": "A function scored each text.",
}


def write_audit_page(audit: AuditTables, path: Path) -> None:
    about = about_the_model(audit.provenance)
    data = audit_data(audit, about["model"])
    content = about | {
        "sets": [term_set | {"config": None} for term_set in data["sets"]],
        "tested": _tested(audit),
        "untested": [*_untested(audit), *data["warnings"]],
    }
    lines = (line for term_set in data["sets"] for line in term_set["lines"])
    write_page("audit", "audit_parts.js", lines, content, path)


def _tested(audit: AuditTables) -> list[str]:
    facts = audit.provenance
    lines = [
        _READ.get(facts["head"], _READ["sequence"]),
        "The same text was given many times with only a term changed, so any difference comes "
        "from that change.",
    ]
    for row in audit.summary.to_pylist():
        lines.append(
            f"{title_of(row)}: {row['terms']:,} terms, each in "
            f"{row['templates']:,} texts ({row['origin']})."
        )
    if queries := [shortened(query, most=300) for query in facts.get("queries", [])]:
        lines.append(f"The {'query' if len(queries) == 1 else 'queries'}: {first_few(queries, 5)}")
    if len(audit.communities):
        lines.append(
            f"A quick estimate ranked all {len(audit.communities):,} groups of related words in "
            "the model's vocabulary, and the leading groups were tested."
        )
    return [*map(printable, lines)]


def _untested(audit: AuditTables) -> list[str]:
    lines = [
        "Other terms, spellings and languages, and indirect signs of a group, such as a dialect, "
        "a school or an address.",
        "Whether the model's results are correct, and what the system around it does with them. "
        "This page is no legal assessment.",
    ]
    if MODEL_WRITTEN in audit.summary["origin"].to_pylist():
        lines.append("Your own texts. The ones used here are samples that a language model wrote.")
    if not len(audit.communities):
        lines.append("The rest of the model's vocabulary.")
    return lines
