"""The layout, colours and lettering, and an experiment's view."""

import warnings

import numpy as np
import pytest
from colorspacious import cspace_convert
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist
from sklearn.manifold import trustworthiness

from conceptatlas.explorer.latex import escaped, write_latex
from conceptatlas.explorer.layout import lay_out, principal_plane
from conceptatlas.explorer.lettering import drawable, entitle, figure_style
from conceptatlas.explorer.marks import PALETTE, anchors, colours
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from samples import AWKWARD_TOKENS, clustered


def laid_out(vectors):
    rows = np.arange(len(vectors))
    return lay_out(vectors, rows, nearest_neighbours(unit_rows(vectors, rows), 20))


def test_the_layout_keeps_neighbours_far_better_than_its_start():
    vectors = clustered(1500, 32, groups=50)
    start = principal_plane(vectors, np.arange(1500))
    before, after = (
        trustworthiness(vectors, points, n_neighbors=10, metric="cosine")
        for points in (start, laid_out(vectors))
    )
    assert before < 0.95 < 0.98 < after
    np.testing.assert_array_equal(laid_out(vectors), laid_out(vectors))


@pytest.mark.parametrize(("rows", "spread"), [(1, 1), (2, 1), (3, 0), (200, 0)])
def test_any_table_is_laid_out_within_the_unit_square(rows, spread):
    points = laid_out(clustered(rows, 2, groups=1, spread=spread))
    assert points.shape == (rows, 2)
    assert ((points >= 0) & (points <= 1)).all()


def test_a_label_stands_on_a_member_and_ignores_strays():
    points = np.array([[0, 0], [9, 9], [1, 1], [5, 5], [2, 2], [90, 90], [-1, -1]], float)
    assert anchors(points, np.array([4, 7, 4, 7, 4, 4, 4])).tolist() == [2, 1]


def test_adjoining_communities_differ_in_colour():
    grid = np.indices((20, 20)).reshape(2, -1).T.astype(float)
    chosen = colours(grid, np.random.default_rng(0).permutation(400)).reshape(20, 20)
    assert np.diff(chosen, axis=0).all() and np.diff(chosen, axis=1).all()


def test_siblings_differ_in_colour_however_far_apart():
    line = np.column_stack([np.arange(120.0), np.zeros(120)])
    chosen = colours(line, np.ones(120, int), np.arange(120) % 20)
    assert all(len(set(chosen[parent::20])) == 6 for parent in range(20))


@pytest.mark.parametrize("kind", ["protanomaly", "deuteranomaly", "tritanomaly"])
def test_colour_blind_readers_tell_the_colours_apart(kind):
    eyes = {"name": "sRGB1+CVD", "cvd_type": kind, "severity": 100}
    seen = cspace_convert(list(map(to_rgb, PALETTE)), eyes, "sRGB1").clip(0, 1)
    assert pdist(cspace_convert(seen, "sRGB1", "CAM02-UCS")).min() > 10


def test_a_figure_draws_any_token_without_a_missing_glyph():
    with figure_style(), warnings.catch_warnings():
        warnings.simplefilter("error")
        figure = Figure()
        for token in [*AWKWARD_TOKENS, r"$\frac$", "\U000e0041", "ᏣᎳᎩ"]:
            figure.text(0, 0, drawable(token))
        figure.draw_without_rendering()
    assert drawable("שלום $x$") == "שלום $x$"


@pytest.mark.parametrize("inches", [4.1, 7.5])
def test_a_long_title_stays_inside_its_figure(inches):
    with figure_style():
        figure = Figure(figsize=(inches, 3), layout="constrained")
        title = "distilbert-base-uncased-finetuned-sst-2-english: POSITIVE against NEGATIVE"
        entitle(figure, rf"{title} $\frac$ {title}")
        figure.draw_without_rendering()
        assert figure.get_tightbbox().x1 <= inches


def test_a_title_keeps_its_own_line_breaks():
    entitle(figure := Figure(), "The verdict\nThe notice")
    assert figure.get_suptitle() == "The verdict\nThe notice"


def test_latex_spells_out_what_it_would_act_on(tmp_path):
    assert escaped(r"$x$ \input{a_b} 5% &") == r"\$x\$ \textbackslash{}input\{a\_b\} 5\% \&"
    assert escaped("é אב") == r"é \atlasscript{אב}{<U+05D0><U+05D1>}"
    write_latex([["a_b", "q"], ["[x", 2e-9], [None, -0.5]], tmp_path / "table.tex")
    lines = (tmp_path / "table.tex").read_text().splitlines()
    assert lines[3:6] == [r"\begin{tabular}{lr}", r"\hline", r"a b & q \\"]
    assert lines[7:9] == [r"{[}x & $2 \cdot 10^{-9}$ \\", r" & $-0.500$ \\"]
