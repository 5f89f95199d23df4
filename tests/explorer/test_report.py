"""The report of a real run of the workflow, on vocabularies that try to be anything but text."""

import json
import re
import shutil
import subprocess
import zipfile
from urllib.parse import urlencode

import numpy as np
import pytest
import yaml
from pypdf import PdfReader

from browser import Report, module
from conceptatlas import open_results
from conceptatlas.debias.selection import choose_tokens
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.explorer.latex import write_latex
from conceptatlas.io.tables import read_table
from conceptatlas.pipeline.config import Plan
from projects import configure, copy_checkout, planned, snakemake
from samples import TABLE, brute_force, clustered, words, write_model

HOSTILE = ["</script>", "<img onerror=alert(1)>", "=1+1", "$x$", "a\\b\\", "שלום"]
MORE_HOSTILE = [
    "@SUM(1)",
    '"',
    "%_{#}~^&",
    "a\tb",
    "\u202eevil",
    "日本",
    "[1]",
    "-2",
    "naïve",
    "`'",
]
TOKENS = [*HOSTILE, *MORE_HOSTILE, *map(str, range(1950, 1990)), *words(244)]
ZOOM = f"{module('model_view')}.then((at) => at.openModel.map.camera.zoom)"
FIRST, SECOND = "a (1)", "b+é"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("report") / "my #1 study")
    vectors = clustered(300, spread=0.2)
    # Each hostile token is the most typical of its community, and so leads that community's name.
    vectors[:6] = [2 * vectors[at::6].mean(axis=0) - vectors.mean(axis=0) for at in range(6)]
    changed = vectors.copy()
    changed[2::6] = clustered(50, groups=1, seed=5, spread=0.2)
    write_model(folder / FIRST, {TABLE: vectors}, TOKENS)
    write_model(folder / SECOND, {TABLE: changed}, TOKENS)
    lines = [f"{word},<b>=$y$\\" for word in TOKENS[60::6]] + ["absent,other"]
    (folder / "own.csv").write_text("\n".join(["word,label", *lines]))
    configure(
        folder, [FIRST, str(folder / SECOND)], evaluation={"categories": [str(folder / "own.csv")]}
    )
    snakemake(folder, "report", "projector")
    return folder


@pytest.fixture(scope="module")
def unzipped(project, tmp_path_factory):
    """The folder as its recipient has it, with nothing else of the results."""
    folder = tmp_path_factory.mktemp("sent")
    with zipfile.ZipFile(
        shutil.make_archive(folder / "sent", "zip", project / "results/report")
    ) as sent:
        sent.extractall(folder / "the report")
    return folder / "the report"


@pytest.fixture
def report(browser, unzipped):
    opened = Report(browser, unzipped)
    yield opened
    assert opened.complaints == []
    opened.page.close()


def in_model(**state):
    return urlencode({"view": "model", "model": FIRST, **state})


def paths_of(project, token_id):
    rows = open_results(project).hierarchy(FIRST).communities.to_pylist()
    return [row["community"] for row in rows if row["token_id"] == token_id]


def test_the_overview_leads_to_a_concept_with_its_evidence(report, project):
    page = report.open()
    assert "WordNet was not found, or evaluation.wordnet is off" in page.inner_text("main")
    assert "1 of your words" in page.inner_text("main")
    page.get_by_role("link", name="<b>=$y$\\").first.click()
    path, evaluation = report.state()["community"], open_results(project).evaluation(FIRST)
    evidence = next(
        row
        for row in evaluation.precision.to_pylist()
        if (row["community"], row["reference"]) == (path, "own")
    )
    (stable,) = (row for row in evaluation.stability.to_pylist() if row["community"] == path)
    shown = page.inner_text("#community")
    assert f"{evidence['precision']:.3f}\t{evidence['base_rate']:.3f}" in shown
    assert f"Stability: {stable['stability']:.2f}" in shown
    assert (
        page.locator("[role=treeitem][aria-selected=true]")
        .get_attribute("title")
        .startswith(f"{path} ")
    )


@pytest.mark.parametrize("token", HOSTILE)
def test_a_search_shows_a_token_as_text_with_its_path_and_neighbours(report, project, token):
    page, token_id = report.open(in_model()), TOKENS.index(token)
    report.search(token)
    assert page.inner_text("#token h2") == token
    links = page.locator(".path a").evaluate_all("(all) => all.map((at) => at.hash)")
    assert [re.search(r"community=(\w+)", at)[1] for at in links] == paths_of(project, token_id)
    nearest = brute_force(open_results(project).embeddings(FIRST).vectors, 15)[0][token_id]
    assert page.locator("#token .token").all_inner_texts() == [TOKENS[at] for at in nearest]
    assert token in page.inner_text("[role=tree]")
    assert page.locator("main img, main script, main b").count() == 0


def test_members_download_without_formulas(report, project):
    report.open(in_model())
    report.search("=1+1")
    header, *rows = report.download("members as CSV")
    path = report.state()["community"]
    members = open_results(project).hierarchy(FIRST).communities.to_pylist()
    assert header == ["token_id", "text", "word_start", "typicality_rank", "confidence", "core"]
    assert sorted(int(row[0]) for row in rows) == [
        at["token_id"] for at in members if at["community"] == path
    ]
    assert ["2", "'=1+1", "true"] in [row[:3] for row in rows]
    texts = [*HOSTILE, *MORE_HOSTILE, " =1", "\t1"]
    cells = report.page.evaluate(
        f"async (texts) => texts.map((await {module('tables')}).csvCell)", texts
    )
    assert not any(re.match(r'"\s*[=+@-]|"\t', cell) for cell in cells)


def test_the_config_lines_choose_exactly_that_community(report, project, monkeypatch):
    page = report.open(in_model())
    report.search("a\\b\\")
    page.get_by_label("Add to the end").select_option("debias")
    monkeypatch.chdir(project)
    plan = Plan({"models": [FIRST], **yaml.safe_load(page.inner_text("#community pre"))})
    (experiment,) = plan.debias.experiments.values()
    results = open_results(project)
    model = ClusteredEmbeddings(results.embeddings(FIRST), results.hierarchy(FIRST))
    chosen = choose_tokens(model, FIRST, experiment.groups, None)["token_id"].to_pylist()
    assert chosen == sorted(int(row[0]) for row in report.download("members as CSV")[1:])


def test_the_map_is_linked_zooms_and_keeps_its_place_in_the_address(report, project):
    page = report.open(in_model())
    canvas, layout = (
        page.locator("canvas"),
        read_table(project / f"results/models/{FIRST}/map.parquet"),
    )
    canvas.focus()
    report.press("+", "ArrowLeft")
    page.wait_for_url(re.compile("at="))
    picture = canvas.evaluate("(canvas) => canvas.toDataURL()")
    report.open(page.url.partition("#")[2])
    assert page.evaluate(ZOOM) == 1.5
    assert len(picture) > 5000

    x, y = (layout[axis][100].as_py() for axis in "xy")
    report.open(in_model(at=f"{x},{y},400"))
    canvas.click()
    assert (report.state()["token"], page.inner_text("#token h2")) == ("100", TOKENS[100])
    assert report.state()["community"] in paths_of(project, 100)
    page.mouse.wheel(0, 400)
    report.settled()
    assert page.evaluate(ZOOM) < 200
    page.go_back()
    assert "token" not in report.state()


def test_the_keyboard_alone_reaches_a_community(report):
    page = report.open(in_model())
    report.press(*["Tab"] * 4, "ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown", "Enter")
    assert report.state()["community"] == "0_1_1"
    report.press("ArrowLeft", "ArrowLeft")
    assert page.locator("[role=treeitem][aria-level='2']").count() == 0
    report.press("/", "w", "2", "ArrowDown", "Enter")
    assert page.inner_text("#token h2") == "w20"


@pytest.mark.slow
def test_a_cell_of_the_heatmap_opens_its_pair(report, project):
    page, pair = report.open("view=alignment&k=10"), open_results(project).pair(FIRST, SECOND)
    score = pair.scores["alignment"][1].as_py()
    page.locator(".heatmap-label text", has_text=f"{score:.2f}").first.click(force=True)
    assert report.state() == {"view": "pair", "a": FIRST, "b": SECOND, "k": "10"}
    tokens = pair.tokens.to_pandas().query("k == 10")
    name, alignment, shared, *_ = report.download("agree least")[1]
    assert name.startswith("'=1+1")  # the cluster that was drawn anew
    assert (float(alignment), int(shared)) == (
        pytest.approx(tokens.alignment[tokens.token_id_a % 6 == 2].mean(), abs=1e-4),
        50,
    )
    report.search("$x$")
    assert "100% of its 10 nearest" in page.inner_text("#word")
    assert page.locator("#word td", has_text="in both lists").count() == 30


@pytest.mark.slow
def test_every_view_opens_in_both_themes_and_a_wrong_address_is_explained(report, project):
    page = report.open()
    backgrounds = set()
    for _ in range(2):
        for tab in page.locator("nav a").all_inner_texts():
            page.get_by_role("link", name=tab, exact=True).click()
            assert report.settled().get_by_role("alert").count() == 0
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        page.click("#theme")
    assert len(backgrounds) == 2
    methods = report.settled().inner_text("blockquote")
    checksum = open_results(project).embeddings(FIRST).provenance["sha256"]
    assert all(part in methods for part in ("k = 20 and 6", checksum[:12], "2 other seeds"))
    for address, problem in {
        in_model(community="0_99"): "has no community 0_99",
        in_model(token="<b>"): "no token with the id <b>",
        "view=model&model=<img src=x>": "has no model “<img src=x>”",
        "view=pair&a=x": "has no pair",
    }.items():
        assert problem in report.open(address).get_by_role("alert").inner_text()


def test_every_figure_and_table_can_be_saved_from_disk(report, unzipped):
    page = report.open(urlencode({"view": "downloads", "set": FIRST}))
    for name, path in {
        "tree as PDF": f"figures/models/{FIRST}/tree.pdf",
        "tree as PNG": f"figures/models/{FIRST}/tree.png",
        "levels as LaTeX": f"tables/models/{FIRST}/levels.tex",
    }.items():
        with page.expect_download() as started:
            page.get_by_role("button", name=name).click()
        assert started.value.path().read_bytes() == (unzipped / path).read_bytes()
    assert "nothing to list under: names, places" in page.inner_text("main")
    assert page.get_by_role("button", name="names as CSV").count() == 0


def test_the_folder_does_not_tell_where_it_was_made(unzipped, project):
    files = [path for path in unzipped.rglob("*") if path.is_file()]
    assert not [path for path in files if project.parent.name.encode() + b"/" in path.read_bytes()]


def test_figures_hold_the_tokens_as_text(unzipped):
    text = PdfReader(unzipped / f"figures/models/{FIRST}/tree.pdf").pages[0].extract_text()
    assert [token for token in HOSTILE[:5] if token[:24] not in text] == []
    assert all(letter in text for letter in HOSTILE[5])


def test_the_projectors_files(project):
    folder = project / f"results/models/{FIRST}/projector"
    vectors = np.loadtxt(folder / "vectors.tsv", np.float32, delimiter="\t")
    np.testing.assert_array_equal(vectors, open_results(project).embeddings(FIRST).vectors)
    header, *rows = (
        line.split("\t") for line in (folder / "metadata.tsv").read_text().splitlines()
    )
    assert header == ["token", "token_id", "community_k20", "community_k6"]
    assert (len(rows), {len(row) for row in rows}) == (300, {4})
    assert [rows[at][0] for at in (0, 2, 5, 9)] == ["</script>", "'=1+1", "שלום", "a\\tb"]
    assert [cell.split()[0] for cell in rows[100][2:]] == paths_of(project, 100)


def test_snakemakes_own_report_collects_them(project):
    snakemake(project, "report", "--report", "collected.zip")
    with zipfile.ZipFile(project / "collected.zip") as archive:
        names = [name.rpartition("/")[2] for name in archive.namelist()]
    assert {"tree.pdf", "heatmap_k10.png", "categories.tex", "alignment.csv"} <= set(names)


def test_a_new_model_redraws_no_other_and_a_new_page_no_model(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    with (copy / "workflow/conceptatlas/explorer/site/style.css").open("a") as style:
        style.write("b { color: red; }")
    assert planned(snakemake(copy, "report", "--dry-run")) == {"assemble_report"}
    config = yaml.safe_load((copy / "config.yaml").read_text())
    config["models"].append({"source": FIRST, "name": "new"})
    (copy / "config.yaml").write_text(json.dumps(config))
    jobs = planned(snakemake(copy, "report", "--dry-run"))
    summaries = {"assemble_report", "collect_alignment", "collect_matches"}
    assert {job for job in jobs if not job.endswith(" new")} == summaries | {"rank_models"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_every_table_and_prints_its_tokens(unzipped, whole_study, tmp_path):
    write_latex([["token"], *([token] for token in HOSTILE + MORE_HOSTILE)], tmp_path / "0.tex")
    tables = ["0.tex"]
    for path in [*unzipped.rglob("*.tex"), *whole_study.glob("results/report/**/*.tex")]:
        tables.append(shutil.copy(path, tmp_path / f"{len(tables)}.tex").name)
    measured = r"\setbox0\hbox{\input{%s}\unskip}\typeout{width \the\wd0}\noindent\box0"
    body = "\\newpage".join(measured % name for name in tables)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    widths = [*map(float, re.findall(rb"width ([\d.]+)pt", done.stdout))]
    assert len(widths) == len(tables) and max(widths) < 6.5 * 72.27
    text = PdfReader(tmp_path / "all.pdf").pages[0].extract_text().replace(" ", "")
    assert all(part in text for part in ("/script", "onerror=alert(1)", "=1+1", "$x$", "U+05E9"))
