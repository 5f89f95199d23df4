"""The tables of a search for shortcuts, and its findings in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.auditing.findings import percent
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.io.tables import provenance, table_of, with_provenance
from conceptatlas.io.text import first_few, printable, shortened

Row = dict[str, Any]

_WORDS = pa.list_(pa.string())
_CONCEPTS = pa.schema(
    {"rank": pa.int64(), "k": pa.int32()}
    | dict.fromkeys(("community", "name", "kind", "label"), pa.string())
    | {"words": _WORDS, "terms": _WORDS, "texts": pa.int64()}
    | dict.fromkeys(("effect", "low", "high"), pa.float64())
    | {"confirmed": pa.bool_()}
    | dict.fromkeys(("p_value", "corrected_p_value", "statistic"), pa.float64())
    | dict.fromkeys(("tested", "flips", "depend", "agreeing", "disagreeing"), pa.int64())
    | dict.fromkeys(("accuracy_agreeing", "accuracy_disagreeing"), pa.float64())
)
_EXAMPLES = pa.schema(
    {"rank": pa.int64(), "text": pa.string(), "text_pair": pa.string(), "deleted": _WORDS}
    | {"before": pa.float64(), "after": pa.float64(), "flips": pa.bool_()}
)
_WORDS_IN_A_NAME, _MOST_TOLD, _FEWEST_FOR_AN_ACCURACY = 3, 5, 10
_BEFORE_THE_WORD = 40  # characters of a long text


@dataclass(frozen=True, repr=False, eq=False)
class ShortcutTables:
    concepts: pa.Table
    examples: pa.Table

    @property
    def suspects(self) -> pa.Table:
        """The confirmed concepts of a ``kind`` that seldom ought to matter, such as names."""
        return self.concepts.filter(pc.field("kind").is_valid() & pc.field("confirmed"))

    @property
    def findings(self) -> list[str]:
        """A few sentences: the suspects first, and then the other concepts that matter most."""
        confirmed = [row for row in self.concepts.to_pylist() if row["confirmed"]]
        suspects = [row for row in confirmed if row["kind"]][:_MOST_TOLD]
        others = [row for row in confirmed if not row["kind"]][:_MOST_TOLD]
        lines = [self.headline]
        for heading, rows in (
            ("These seldom ought to matter:", suspects),
            ("These may well be right to matter, which is for you to judge:", others),
        ):
            lines += [heading] * bool(rows)
            lines += [f"{row['rank']}. {self.finding(row)}" for row in rows]
        return lines

    @property
    def headline(self) -> str:
        """One sentence on the whole search."""
        count, confirmed = (
            provenance(self.concepts)["texts"],
            self.concepts["confirmed"].to_pylist(),
        )
        if not any(confirmed):
            return f"In {count:,} texts, no concept clearly moves the model. More may show one."
        opening = f"In {count:,} texts, the model leans on {sum(confirmed)} concept"
        opening += "s" * (sum(confirmed) > 1)
        if names := self.suspects["name"].to_pylist():
            return f"{opening}. Of those that seldom ought to matter, the first is {names[0]}."
        return f"{opening}, and on no kind of name, place or number that was tested."

    def finding(self, row: Row) -> str:
        """Say what deleting the words of one of the `concepts` did to real texts."""
        sentences = [
            f"{row['name']}: deleting these words takes the label "
            f"{row['label']} from {row['flips']} of {row['tested']} texts, and lowers its "
            f"probability by {100 * row['effect']:.0f} points on average. They are in "
            f"{row['texts']:,} of your texts."
        ]
        if (row["disagreeing"] or 0) >= _FEWEST_FOR_AN_ACCURACY:
            sentences.append(
                f"Where the true label is another, the model gets "
                f"{percent(row['accuracy_disagreeing'])} of {row['disagreeing']} right."
            )
        example = next(one for one in self.examples.to_pylist() if one["rank"] == row["rank"])
        sentences.append(
            f'"{excerpt(example)}" falls from {example["before"]:.0%} to {example["after"]:.0%} '
            f"without {first_few([f'{word!r}' for word in example['deleted']], 3)}."
        )
        return printable(" ".join(sentences))

    def __repr__(self) -> str:
        return "\n".join(self.findings)


def excerpt(example: Row, most: int = 100) -> str:
    """Return an example on one line, from shortly before the first word that was deleted."""
    text = " ".join(" → ".join(filter(None, (example["text"], example["text_pair"]))).split())
    first = min(map(text.find, example["deleted"]), default=0)
    return shortened(text, max(min(first - _BEFORE_THE_WORD, len(text) - most), 0), most)


def tabulate(
    partitions: Partitions, leaders: Sequence[Any], tests: list[Row], facts: Row
) -> ShortcutTables:
    """Order the concepts by their effect on all of the texts together, the confirmed ones first."""
    tree, rows = partitions.hierarchy.tree.select(["k", "community"]), []
    for leader, test in zip(leaders, tests, strict=True):
        words = ", ".join(test["terms"][:_WORDS_IN_A_NAME])
        about = {"name": f"{leader.kind} ({words})" if leader.kind else words, "kind": leader.kind}
        (place,) = tree.slice(leader.community, 1).to_pylist()
        rows.append(test | about | place | {"statistic": leader.statistic})
    rows.sort(key=lambda row: (not row["confirmed"], -row["effect"] * row["texts"]))
    rows = [row | {"rank": rank} for rank, row in enumerate(rows, start=1)]
    examples = [example | {"rank": row["rank"]} for row in rows for example in row["examples"]]
    tables = table_of(rows, _CONCEPTS), table_of(examples, _EXAMPLES)
    about_the_tree = provenance(partitions.with_provenance(tables[0]))
    return ShortcutTables(*(with_provenance(table, **about_the_tree | facts) for table in tables))
