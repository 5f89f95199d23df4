import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from torchmetrics.functional.text import squad

from conceptatlas.editing.methods.midpoint import merged_table
from conceptatlas.editing.patches import Patch
from conceptatlas.lm.model import Model, load
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.task_metrics import METRICS
from conceptatlas.scoring.tasks import TASKS
from conceptatlas.tasks.language_loss import Arm, loss_table
from conceptatlas.tasks.scores import score_table
from conceptatlas.tasks.spans import best_answers, span_windows
from conceptatlas.tasks.task_model import TaskModel
from subjects import subject
from tiny_models import FAMILIES, write_language_model

TRAINING = TrainingSettings(epochs=12, learning_rate=0.01, mixed_precision=False, max_length=24)
WORDS = ["river", "bank", "school", "rose", "train", "farm", "piano", "bridge"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return {at: write_language_model(tmp_path_factory.mktemp(at), at) for at in FAMILIES}


def measured(name, outputs, **gold):
    return METRICS[name](pa.table(gold), pa.table({"outputs": list(np.array(outputs, float))}))


def test_metrics_worked_out_on_paper():
    outputs, gold = np.eye(2)[[1, 1, 0, 0, 0]], {"label": [1, 0, 1, 1, 0], "group": [0, 1, 1, 1, 2]}
    expected = {
        "accuracy": 2 / 5,
        "f1": 2 / 5,
        "macro_f1": 2 / 5,
        "matthews": -1 / 6,
        "all_correct": 2 / 3,
    }
    assert {name: measured(name, outputs, **gold) for name in expected} == pytest.approx(expected)
    outputs = [[0, 1], [0, 2], [5, 3], [9, 1]]
    gold = {
        "label": [1, 0, 1, 0],
        "group": [0, 0, 1, 1],
        "candidate": ["Bo", "Ann Lee", "Cy", "Di"],
    }
    gold["answers"] = [["Bo", "Lee"]] * 2 + [["Cy"]] * 2
    found = [
        measured(name, outputs, **gold) for name in ("choice_accuracy", "exact_match", "answer_f1")
    ]
    assert found == pytest.approx([1 / 2, 1 / 2, (2 / 3 + 1) / 2])


def test_correlations_are_scipys():
    gold, found = np.random.default_rng(0).integers(0, 6, (2, 50))
    for name, oracle in (("pearson", stats.pearsonr), ("spearman", stats.spearmanr)):
        assert measured(name, found[:, None], label=gold) == pytest.approx(oracle(gold, found)[0])


PHRASES = st.lists(st.sampled_from(["The", "a", "cat", "Cat,", "U.S.", "an-ox", "é", " "])).map(
    " ".join
)


@given(PHRASES, PHRASES)
def test_answers_score_as_in_torchmetrics(found, truth):
    tables = pa.table({"answers": [[truth]]}), pa.table({"answer": [found]})
    expected = squad(
        {"id": "1", "prediction_text": found}, {"id": "1", "answers": {"text": [truth]}}
    )
    assert 100 * METRICS["answer_f1"](*tables) == pytest.approx(expected["f1"].item(), abs=1e-4)
    assert 100 * METRICS["exact_match"](*tables) == expected["exact_match"]


def test_intervals_are_students_and_differences_are_paired():
    values = {
        "unedited": [0.5, 0.7, 0.9],
        "midpoint": [0.41, 0.6, 0.78],
        "random_groups": [0.3, 0.2, 0.4],
    }
    runs = [
        {
            "task": "rte",
            "metric": "score",
            "arm": arm,
            "seed": seed,
            "value": value,
            "rows_after": 1,
        }
        for arm, own in values.items()
        for seed, value in enumerate(own)
    ]
    row = score_table(pa.Table.from_pylist(runs[1:] + runs[:1])).to_pylist()[1]
    for prefix, test in (
        ("", stats.ttest_1samp(values["midpoint"], 0)),
        ("change_", stats.ttest_rel(values["midpoint"], values["unedited"])),
        ("over_control_", stats.ttest_rel(values["midpoint"], values["random_groups"])),
    ):
        assert (row[f"{prefix}low"], row[f"{prefix}high"]) == pytest.approx(
            test.confidence_interval()
        )


def test_the_control_merges_other_groups_of_the_same_sizes():
    labels = np.repeat([0, 3, 4, 20], [3, 1, 16, 10])
    model = subject([f"w{at}" for at in range(30)], labels)
    groupings = []
    for seed in (None, 0, 1):
        rows = merged_table(model, 50, seed).rows
        _, groups, sizes = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
        assert sorted(sizes) == [1, 3, 10, 16]
        for at, group in enumerate(groups):
            assert rows[at] == pytest.approx(
                model.embeddings.vectors[groups == group].mean(0), abs=1e-6
            )
        groupings.append((groups == groups[:, None]).tolist())
    assert groupings[0] == (labels == labels[:, None]).tolist() != groupings[1] != groupings[2]


def examples(**columns):
    size = len(columns["label"])
    rows = {"group": [*range(size)] * 2, "split": ["train"] * size + ["dev"] * size}
    return pa.table(rows | {name: list(values) * 2 for name, values in columns.items()})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "task", "is_frozen"),
    [
        ("albert", "mnli", True),
        ("bert", "stsb", False),
        ("gpt2", "rte", True),
        ("t5", "rte", False),
    ],
)
def test_each_family_learns_a_task_and_frozen_rows_stay(models, tmp_path, family, task, is_frozen):
    kinds = np.arange(48) % max(2, TASKS[task].outputs)
    first = [" ".join(WORDS[3 : 4 + at % 5]) for at in range(48)]
    table = examples(first=first, second=[WORDS[at] for at in kinds], label=kinds.astype(float))
    tuned = TaskModel(models[family], TASKS[task], TRAINING, 0)
    before = tuned.model.table.detach().clone()
    tuned.tune(table, is_frozen, tmp_path)
    assert METRICS[TASKS[task].metrics[0]](table.slice(48), tuned.predict(table)) > 0.9
    assert torch.equal(before, tuned.model.table.cpu()) == is_frozen


def questions(count, length):
    random, rows = np.random.default_rng(0), []
    for at in range(count):
        words = random.choice(WORDS, length).tolist()
        words[at % length] = "Swedish wheat" if at % 4 else "corn"
        passage = " ".join(words)
        rows.append(("what ?", passage, passage.find("Swedish"), ["Swedish wheat"] * bool(at % 4)))
    return examples(
        **dict(zip(("first", "second", "label", "answers"), zip(*rows, strict=True), strict=True))
    )


@pytest.mark.parametrize("family", ["bert", "t5", "gpt2"])
def test_windows_hold_every_answer_and_perfect_logits_give_it_back(models, family):
    table, tokenizer = questions(60, 60), load("AutoTokenizer", models[family])
    windows = span_windows(tokenizer, table, {"max_length": 24})
    assert max(len(at.inputs["input_ids"]) for at in windows) == 24
    logits = [np.eye(24)[[*window.targets.values()]] for window in windows]
    found = best_answers(windows, logits, table["second"].to_pylist(), may_lack_answer=True)
    assert found == ["".join(answers) for answers in table["answers"].to_pylist()]


def test_a_model_learns_to_point_and_to_abstain(models, tmp_path):
    table = questions(64, 7)
    tuned = TaskModel(models["bert"], TASKS["squad_v2"], TRAINING, 0)
    tuned.tune(table, False, tmp_path)
    assert METRICS["exact_match"](table.slice(64), tuned.predict(table)) > 0.9


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_the_loss_is_what_transformers_computes_for_the_edited_model(models, family):
    folder, words = models[family], WORDS * 2
    tokenizer = load("AutoTokenizer", folder)
    ids = np.array(tokenizer.convert_tokens_to_ids(WORDS[:3]))
    arm = Arm("merged", 6, Patch(ids, np.ones((3, 16), np.float32).cumsum(1) / 9))
    rows = loss_table(Model(folder), [words], [arm]).to_pylist()
    kind = (
        transformers.AutoModelForCausalLM if family == "gpt2" else transformers.AutoModelForMaskedLM
    )
    oracle, inputs = (
        kind.from_pretrained(folder),
        torch.tensor([tokenizer(" ".join(words))["input_ids"]]),
    )
    if family == "gpt2":
        inputs = labels = torch.cat([torch.tensor([[tokenizer.bos_token_id]]), inputs], 1)
    else:
        hidden = torch.eye(inputs.shape[1], dtype=bool)[1:-1:7]
        labels, inputs = inputs.where(hidden, -100), inputs.where(~hidden, tokenizer.mask_token_id)
    with torch.no_grad():
        before = oracle(inputs, labels=labels).loss.item()
        oracle.get_input_embeddings().weight[ids] = torch.from_numpy(arm.patch.rows)
        after = oracle(inputs, labels=labels).loss.item()
    assert [row["tied_output"] for row in rows] == ["keep", "follow"] * 2
    assert (rows[0]["loss"], rows[3]["loss"], rows[3]["change"]) == pytest.approx(
        (before, after, after - before), abs=1e-4
    )
    assert rows[2]["loss"] not in (rows[0]["loss"], rows[3]["loss"])
    assert rows[0]["rows"] - rows[3]["rows"] == 2
