import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import special_ortho_group

from conceptatlas import ConceptAtlasError, align, load_embeddings
from conceptatlas.alignment.heatmap import draw_heatmap
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.alignment.summary import collect, write_matrix
from conceptatlas.io.figures import save_figure
from samples import brute_force, clustered, words, write_vectors


def scores(alignment, name="alignment"):
    return alignment.scores[name].to_pylist()


def on_a_circle(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_four_points_worked_out_by_hand():
    # Nearest in the first: 1, 0, 3, 2. In the second: 1, 2, 1, 2.
    first, second = on_a_circle(0, 10, 80, 90), on_a_circle(0, 30, 40, 90)
    result = align(first, second, k=1, min_shared_tokens=0)
    assert result.tokens["alignment"].to_pylist() == [1, 0, 0, 1]
    assert (scores(result), scores(result, "chance")) == ([0.5], [1 / 3])


def test_neighbours_are_searched_within_the_shared_tokens_across_tokenizer_families():
    first, second = clustered(500, seed=1), clustered(450, 9, seed=2)
    order = np.random.default_rng(0).permutation(450)
    result = align(
        load_embeddings(first, tokens=words(500, "▁w")),
        load_embeddings(second[order], tokens=[f"Ġw{100 + row}" for row in order]),
    )
    assert scores(result, "shared_tokens") == [400] * 4
    nearest = brute_force(first[100:], 50)[0], brute_force(second[:400], 50)[0]
    expected = {
        (k, f"▁w{100 + row}", f"Ġw{100 + row}"): len({*a[:k]} & {*b[:k]}) / k
        for k in (3, 5, 10, 50)
        for row, (a, b) in enumerate(zip(*nearest, strict=True))
    }
    rows = result.tokens.to_pylist()
    assert {(r["k"], r["token_a"], r["token_b"]): r["alignment"] for r in rows} == expected
    assert scores(result) == pytest.approx(np.reshape([*expected.values()], (4, -1)).mean(axis=1))


def test_rotation_and_scale_leave_a_model_aligned_with_itself():
    vectors = clustered(300)
    moved = vectors @ special_ortho_group.rvs(16, random_state=0) * np.arange(1, 301)[:, None]
    assert scores(align(vectors, moved)) == [1, 1, 1, 1]


def test_unrelated_models_score_at_chance():
    first, second = np.random.default_rng(0).normal(size=(2, 1500, 20))
    result = align(first, second, k=50)
    assert scores(result) == pytest.approx(scores(result, "chance"), rel=0.1)


@given(st.integers(0, 1000))
def test_neither_the_order_of_the_pair_nor_of_the_rows_matters_even_with_ties(seed):
    rng = np.random.default_rng(seed)
    tied, other = rng.integers(1, 3, (2, 120, 3)).astype(float)
    order, names = rng.permutation(120), np.array(words(120))
    first = load_embeddings(tied, tokens=names)
    shuffled = load_embeddings(tied[order], tokens=names[order])
    second = load_embeddings(other, tokens=names)
    assert scores(align(first, shuffled)) == [1, 1, 1, 1]
    assert scores(align(first, second)) == scores(align(second, shuffled))


@pytest.mark.parametrize(
    ("shared", "least", "scored"),
    [(0, 100, []), (99, 100, []), (100, 100, [3, 5, 10, 50]), (11, 0, [3, 5]), (12, 0, [3, 5, 10])],
)
def test_too_few_shared_tokens_are_reported_and_not_scored(shared, least, scored):
    result = align(
        load_embeddings(clustered(200), tokens=words(200)),
        load_embeddings(clustered(200), tokens=words(shared) + words(200 - shared, "x")),
        min_shared_tokens=least,
    )
    assert result.tokens.num_rows == shared * len(scored)
    for row in result.scores.to_pylist():
        assert row["shared_tokens"] == shared
        if row["k"] in scored:
            assert (row["alignment"], row["note"]) == (1, None)
        else:
            assert row["alignment"] is None
            assert row["note"].startswith(f"too few shared tokens: {shared} of")


def test_rows_without_tokens_are_never_matched_to_something_else():
    named = load_embeddings(clustered(200), tokens=[str(row) for row in range(200)])
    for other in (clustered(201), named):
        with pytest.raises(ConceptAtlasError, match="without tokens"):
            align(clustered(200), other)


def test_the_matrix_and_the_heatmap_show_each_score_and_each_gap(tmp_path):
    vectors = clustered(150)
    a, b = (write_vectors(tmp_path / f"{name}.txt", words(150), vectors) for name in "ab")
    c = write_vectors(tmp_path / "c.txt", words(150, "x"), vectors)
    pairs = [align(*pair, k=3).scores for pair in ((a, b), (a, c), (b, c))]
    table = collect(pairs, AlignmentSettings(k=3))
    write_matrix(table, ["c", "a", "b"], 3, tmp_path / "matrix.csv")
    assert (tmp_path / "matrix.csv").read_text().splitlines() == [
        "model,c,a,b",
        "c,1.000000,,",
        "a,,1.000000,1.000000",
        "b,,1.000000,1.000000",
    ]
    figure = draw_heatmap(table, ["c", "a", "b"], 3)
    texts = [text.get_text() for text in figure.axes[0].texts]
    assert texts[::2] == ["too few", "too few", "too few", "1.000", "too few", "1.000"]
    assert texts[-1] == "150 shared\nchance 0.02"
    save_figure(figure, tmp_path / "heatmap.png")
    assert (tmp_path / "heatmap.png").read_bytes().startswith(b"\x89PNG")
