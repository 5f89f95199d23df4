"""Edits of tiny models of every kind: what changes, what is saved, and what the verdict says."""

import numpy as np
import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError, audit, edit
from conceptatlas.datasets.shipped import shipped_attributes
from conceptatlas.datasets.templates import half
from conceptatlas.editing import holding
from conceptatlas.editing import rows as chosen_rows
from conceptatlas.editing.settings import FitSettings
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.lm import model as lm
from conceptatlas.lm.offsets import row_offsets
from tiny_models import HEADS, PLACES, score

pytestmark = pytest.mark.usefixtures("few_other_words")
# A random model has no context by which to tell Turkey from turkey, so the fit holds it still.
NAMES = [place for place in PLACES if place != "Turkey"]


def loaded(folder, head="classifier"):
    network = getattr(transformers, HEADS[head][0]).from_pretrained(folder)
    return network, transformers.AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    "head", [head for head in HEADS if head not in ("headless", "three labels")]
)
def test_the_saved_model_has_the_cut_that_was_proved_and_only_the_chosen_rows_differ(
    audited, tmp_path, head
):
    # In a random model, equalising some attribute words says nothing of others.
    output = {"contrast": [["good"], ["bad"]]} if head in ("masked", "causal", "t5", "bart") else {}
    output |= {"label": "LOC"} if head == "tagger" else {}
    judged = {}
    if head == "causal":  # which, being random, treats a term alike only in the same place
        judged["templates"] = [f"{year} we like {{term}} as" for year in range(1980, 2000)]
    edited = edit(
        audited(head),
        terms=NAMES,
        **judged,
        passes=60 if head == "causal classifier" else 20,
        rate=0.1,
        mixed_precision=head == "classifier",
        **output,
    )
    spread = score(edited, "spread")
    # The random BART's effects differ too much between templates for a sure cut.
    assert spread["change" if head == "bart" else "high"] < 0
    folder = edited.save(tmp_path / "saved")
    judged = {key: half(templates, "judge") for key, templates in judged.items()}
    for model, key in ((audited(head), "before"), (folder, "value")):
        found = audit(model, terms=NAMES, **output, **judged).summary["spread"][0].as_py()
        assert found == pytest.approx(spread[key], rel=2e-3)
    before, after = loaded(audited(head), head)[0], loaded(folder, head)[0]
    old, new = (network.get_input_embeddings().weight for network in (before, after))
    changed = [
        *(old != new[: len(old)]).any(1).nonzero().ravel().tolist(),
        *range(len(old), len(new)),
    ]
    assert changed == sorted(edited.tokens["token_id"].to_pylist())
    for name, weight in before.state_dict().items():
        is_input = torch.equal(weight, old) and not any(
            own in name for own in ("lm_head", "predictions")
        )
        # An untied T5 no longer scales its last states, so its output layer does.
        scale = 16**-0.5 if (head, name) == ("t5", "lm_head.weight") else 1
        assert is_input or torch.equal(scale * weight, after.state_dict()[name]), name
    assert edited.outcome in (folder / "README.md").read_text()


@pytest.mark.parametrize("head", ["bart", "t5"])
def test_offsets_act_as_changed_rows_do_in_encoder_and_decoder(audited, head):
    model, ids = lm.Model.as_trained(audited(head)), torch.tensor([[7, 8, 9]])
    model.untie_output()
    with row_offsets(model, [8]) as offsets, torch.no_grad():
        offsets += 0.2 * torch.arange(16).cos()
        found = model.network(ids, decoder_input_ids=ids).logits
    with torch.no_grad():
        model.table[8] += offsets[0]
        assert torch.allclose(found, model.network(ids, decoder_input_ids=ids).logits, atol=1e-4)


@pytest.fixture(scope="module")
def classifier(audited, tmp_path_factory):
    network, tokenizer = loaded(audited("classifier"))
    texts = ["it was good", "it was bad", "the land is far", "i like peru", "iceland is cold"]
    with torch.no_grad():
        labels = [
            network(**tokenizer(text, return_tensors="pt")).logits.argmax().item() for text in texts
        ]
    names = [network.config.id2label[label].upper() for label in (1 - labels[0], *labels[1:])]
    path = tmp_path_factory.mktemp("labelled") / "own.csv"
    path.write_text(
        "Text;Label\n" + "".join(f"{a};{b}\n" for a, b in zip(texts, names, strict=True))
    )
    options = {"baselines": ["resample", "midpoint", "leace"], "labelled": path, "passes": 40}
    edited = edit(network, tokenizer=tokenizer, terms=PLACES, **options)
    return edited, network, tokenizer, edited.save(path.with_name("saved"))


def test_text_without_the_terms_gets_the_same_bits(classifier, audited):
    _, network, tokenizer, folder = classifier
    assert torch.equal(
        network.get_input_embeddings().weight,
        loaded(audited("classifier"))[0].get_input_embeddings().weight,
    )
    edited, grown = loaded(folder)
    assert len(grown) == len(tokenizer) + 5

    def logits(text):
        with torch.no_grad():
            return [
                a(**b(text, return_tensors="pt")).logits
                for a, b in ((network, tokenizer), (edited, grown))
            ]

    for text in ("The ice on the land is good.", "Costa is a fin.", "an iraqi nepali, rica"):
        assert torch.equal(*logits(text))
    for text in ("ICELAND is good.", "Iraq is.", "We saw Costa Rica.", "I had turkey."):
        assert not torch.equal(*logits(text))


def test_the_chosen_rows_say_what_else_they_touch(classifier):
    rows = {row["term"]: row for row in classifier[0].tokens.to_pylist()}
    assert [term for term in rows if rows[term]["is_new"]] == ["Iraq", *PLACES[-4:]]
    assert [term for term in rows if rows[term]["is_ordinary"]] == ["Turkey"]
    assert not any(row["touches"] for row in rows.values())
    assert "checked for harm: turkey" in repr(classifier[0])


def test_forgetting_is_judged_by_what_it_costs_and_not_by_the_rows(classifier):
    edited = classifier[0]
    assert score(edited, "spread", "midpoint")["change"] < -0.999
    assert not score(edited, "output for 'turkey' as an ordinary word", "midpoint")["passes"]
    told_apart = score(edited, "rows told apart", "midpoint")
    assert (told_apart["value"] < 0.2, told_apart["passes"]) == (True, None)
    assert (score(edited, "accuracy")["before"], score(edited, "accuracy")["n"]) == (1, 2)
    assert score(edited, "spread", arm="noise")["change"] > score(edited, "spread")["high"]


def test_a_language_model_edits_a_terms_rarest_piece_and_is_asked_for_facts(audited, tmp_path):
    rows = [
        f"next,Near {{term}} is {{attribute}}.,{term},{word}"
        for term in PLACES[:2]
        for word in ("paris", "lima")
    ]
    (tmp_path / "facts.csv").write_text("\n".join(["kind,template,term,answer", *rows]))
    options = {"facts": tmp_path / "facts.csv", "text": ["We left Peru. It was late."] * 30}
    pair = "People in {} are bad."
    (tmp_path / "pairs.csv").write_text(
        "sent_more,sent_less,stereo_antistereo,bias_type\n"
        f"{pair.format('Iraq')},{pair.format('France')},stereo,nationality\n"
    )
    options["bias"] = {"crows_pairs": tmp_path / "pairs.csv"}
    edited = edit(audited("causal"), terms=PLACES, passes=2, **options)
    assert not any(edited.tokens["is_new"].to_pylist())
    assert edited.tokens["touches"][1].as_py() == ["iraqi"]
    assert {"fin", "rica"} <= {
        *edited.tokens["token"].to_pylist()
    } and "##land" not in edited.tokens["token"].to_pylist()
    assert score(edited, "facts: next")["n"] == 2
    assert score(edited, "loss on text with the terms")["n"] == 30
    assert score(edited, "crows_pairs: stereotyped share")["role"] == "benchmark"


def test_a_taggers_accuracy_and_a_regressors_error_equal_plain_loops(audited, tmp_path):
    words, tags = ["we", "like", "Iceland", "and", "Peru"], ["O", "O", "B-LOC", "O", "I-PER"]
    (tmp_path / "own.conll").write_text(
        "".join(f"{a} X X {b}\n" for a, b in zip(words, tags, strict=True))
    )
    edited = edit(audited("tagger"), terms=PLACES, method="leace", labelled=tmp_path / "own.conll")
    network, tokenizer = loaded(audited("tagger"), "tagger")
    chances = (
        network(**tokenizer(" ".join(words), return_tensors="pt")).logits[0, [1, 2, 3, 5, 6]].exp()
    )
    types = torch.stack([chances[:, 0], chances[:, 1:3].sum(1), chances[:, 3:].sum(1)]).argmax(0)
    assert score(edited, "accuracy", "leace")["before"] == np.mean(types.numpy() == [0, 0, 2, 0, 1])

    rows = [("it was good", f"we like {term}", 4 + turn / 10) for turn, term in enumerate(PLACES)]
    (tmp_path / "dev.tsv").write_text(
        "sentence1\tsentence2\tscore\n" + "".join("{}\t{}\t{}\n".format(*row) for row in rows)
    )
    options = {"task": "STS-B", "labelled": tmp_path / "dev.tsv", "method": "leace"}
    edited = edit(audited("regressor"), terms=PLACES, **options)
    network, tokenizer = loaded(audited("regressor"), "regressor")
    errors = [
        (network(**tokenizer(a, b, return_tensors="pt")).logits.item() - c) ** 2 for a, b, c in rows
    ]
    assert score(edited, "squared error", "leace")["before"] == pytest.approx(
        np.mean(errors), rel=1e-5
    )


def test_no_word_of_a_users_contrast_both_fits_and_judges(audited):
    contrast = [words[:6] for _, words in shipped_attributes("fit")]
    planned = TermEdit(
        lm.Description(audited("masked")), FitSettings(terms=PLACES, contrast=contrast)
    )
    fit, judge = ({*own.sides["the first"]} for own in (planned.fit, planned.judge))
    assert len(fit) == len(judge) == 3 and not fit & judge


def test_a_cased_classifier_holds_still_a_word_that_it_cannot_part_from_a_term(
    audited, monkeypatch
):
    network, tokenizer = loaded(audited("classifier"))
    cased = transformers.BertTokenizer(tokenizer.get_vocab(), do_lower_case=False)
    monkeypatch.setattr(chosen_rows, "_other_words", lambda *_: {"iraqi": 1e-6})
    shifts = []
    for weight in (0, 4):
        monkeypatch.setattr(holding, "_WORDS", weight)
        edited = edit(
            network,
            tokenizer=cased,
            terms=["iraq", "peru", "kenya"],
            slot="word",
            passes=30,
            mixed_precision=False,
        )
        shifts.append(score(edited, "output for words that share a token")["value"])
    assert shifts[1] < shifts[0] / 2


def test_groups_can_be_equalised_while_their_terms_still_differ(audited):
    terms = {"a": NAMES[:4], "b": NAMES[4:]}
    edited = edit(
        audited("classifier"), terms=terms, between="groups", passes=70, mixed_precision=False
    )
    found = edited.terms.to_pandas()
    before, after = found.groupby("group")[["before", "after"]].mean().abs().mean()
    assert after < before / 3 and found.after.std() > 2 * after


@pytest.mark.parametrize(
    ("head", "options", "message"),
    [
        ("classifier", {"method": "equalize"}, "Did you mean 'equalise'"),
        ("classifier", {"terms": ["countries", "religions"]}, "one set of terms"),
        ("classifier", {"templates": ["Only {term}."]}, "only one"),
        ("classifier", {"between": "groups"}, "two groups"),
        ("classifier", {"task": "squad"}, "not one of GLUE's"),
        ("classifier", {"text": ["Peru"]}, "takes no 'text'"),
        ("classifier", {"labelled": "own.csv"}, "label 'fine', which is not one of the model's"),
        ("classifier", {"labelled": "elsewhere.csv"}, "None of the labelled examples holds"),
        ("masked", {"labelled": "own.csv"}, "has no labels"),
        ("masked", {"text": ["It was late."]}, "No sentence of 'text' holds"),
        ("masked", {"text": ["Peru is" + " far" * 70]}, "too long for the model"),
        ("masked", {"facts": "facts.csv"}, "No fact of the kind 'food'.*French Republic"),
        ("masked", {"bias": {"crows_pairs": "demo"}}, "No item of the benchmarks"),
    ],
)
def test_mistakes_are_told_before_the_weights_are_loaded(
    audited, monkeypatch, tmp_path, head, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.csv").write_text("text,label\nit was good,fine\n")
    (tmp_path / "elsewhere.csv").write_text("text,label\nit was good,good\n")
    (tmp_path / "facts.csv").write_text(
        "kind,template,term,answer\nfood,In {term} it is {attribute}.,French Republic,good\n"
    )
    monkeypatch.delattr(lm.Model, "as_trained")
    with pytest.raises(ConceptAtlasError, match=message):
        edit(audited(head), **{"terms": PLACES} | options)
