"""The manual's links, examples and generated pages, and the site that is built from them."""

import json
import os
import re
import sys
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import yaml
from markdown_it import MarkdownIt

from conceptatlas.cli.options import command_parser
from conceptatlas.pipeline.schema import Config
from projects import run
from samples import CHECKOUT
from tutorials import blocks, commands

DOCS = CHECKOUT / "docs"
MANUAL = sorted(DOCS.rglob("*.md"))
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *MANUAL]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """Yield each heading's anchor as GitHub spells it. The site's build checks its own."""
    seen = Counter()
    for place, token in enumerate(tokens(page)):
        if token.type == "heading_open":
            title = "".join(part.content for part in tokens(page)[place + 1].children)
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(page):
    """Yield the file and the anchor of each link or image that stays in the repository."""
    for token in tokens(page):
        for part in token.children or ():
            address = urlsplit(part.attrs.get("href") or part.attrs.get("src") or "")
            if part.type in ("link_open", "image") and not address.scheme:
                file = page.parent / unquote(address.path) if address.path else page
                yield file.resolve(), unquote(address.fragment)


def broken_links(page):
    return [
        f"{page.name}: {file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def test_every_link_leads_to_a_file_and_its_heading():
    assert [link for page in PAGES for link in broken_links(page)] == []


def test_a_missing_file_or_heading_counts_as_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b/`\n# A b\n[1](#a-b) [2](page.md#a-b-1) [3](#a-c) ![4](gone.svg)")
    assert broken_links(page) == ["page.md: page.md#a-c", "page.md: gone.svg#"]


def test_the_index_leads_to_every_page():
    index = DOCS / "index.md"
    assert {page.resolve() for page in MANUAL} - {file for file, _ in links(index)} == {
        index.resolve()
    }


def test_every_page_that_the_code_names_exists():
    code = [*CHECKOUT.glob("*.yaml"), *CHECKOUT.glob("benchmarks/*.py")]
    code += [
        file for end in ("py", "smk", "yaml") for file in CHECKOUT.glob(f"workflow/**/*.{end}")
    ]
    named = {name for file in code for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named and [name for name in named if not (CHECKOUT / name).is_file()] == []


def test_every_example_of_a_command_has_valid_options():
    scripts = [text for page in PAGES for _, text in blocks(page, "sh", "console")]
    examples = [words for script in scripts for words in commands(script)]
    assert examples
    for words in examples:
        _, unknown = command_parser().parse_known_args(words)
        # What `run` does not know is for Snakemake.
        assert words[0] == "run" or unknown == [], words


def test_every_example_of_a_config_is_valid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reviews.csv").touch()
    examples = [yaml.safe_load(text) for page in PAGES for _, text in blocks(page, "yaml")]
    # A list holds steps for CI, and a user's own Snakefile keeps ours under 'atlas'.
    configs = [given.get("atlas", given) for given in examples if isinstance(given, dict)]
    assert configs
    for config in configs:
        Config.parse(config)


def test_the_generated_pages_are_current(tmp_path):
    run([sys.executable, DOCS / "write_reference.py", tmp_path], tmp_path, env=os.environ)
    written = {page.name: page.read_text() for page in tmp_path.glob("*.md")}
    assert written.keys() >= {"reference.md", "commands.md", "keys.md", "files.md"}
    assert written == {name: (DOCS / name).read_text() for name in written}, "run make docs"


def test_the_site_builds_without_a_warning_and_can_search_every_page(tmp_path):
    run([sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path], CHECKOUT)
    indexed = json.loads((tmp_path / "search/search_index.json").read_text())["docs"]
    assert {entry["location"].partition("#")[0] for entry in indexed} == {
        str(page.relative_to(DOCS).with_suffix(".html")) for page in MANUAL
    }
