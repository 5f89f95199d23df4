import shutil
import zipfile

import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.locations import WORDNET_FILES, find_wordnet
from conceptatlas.datasets.wordnet_files import read_wordnet
from subjects import wordnet_folder

TINY = {
    "data.noun": "  1 The licence.\n"
    "00000001 05 n 01 animal 0 001 ~ 00000002 n 0000 | a living thing\n"
    "00000002 05 n 02 goose 0 Anser 0 001 @ 00000001 n 0000 | a bird\n",
    "index.noun": "animal n 1 1 ~ 1 0 00000001\ngoose n 1 1 @ 1 0 00000002\n",
    "noun.exc": "geese goose\n",
}


def write_tiny(folder, end="\n"):
    folder.mkdir(parents=True)
    for name in WORDNET_FILES:
        (folder / name).write_bytes(TINY.get(name, "").replace("\n", end).encode())
    return folder


def test_a_folder_a_windows_copy_and_an_archive_read_alike(tmp_path):
    plain = read_wordnet(write_tiny(tmp_path / "plain"))
    assert plain.synsets["noun", "00000002"].words == ["goose", "Anser"]
    assert plain.synsets["noun", "00000002"].linked("@") == [("noun", "00000001")]
    assert plain.irregular == {("noun", "goose"): ["geese"]}
    write_tiny(tmp_path / "WordNet-3.0/dict", "\r\n")
    assert read_wordnet(find_wordnet(str(tmp_path / "WordNet-3.0"))) == plain
    archive = shutil.make_archive(tmp_path / "wordnet", "zip", tmp_path, "plain")
    assert read_wordnet(find_wordnet(archive)) == plain


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TINY["data.noun"][:-22], "line 3 of data.noun"),
        ("".join(TINY["data.noun"].splitlines(keepends=True)[:2]), "do not fit together"),
    ],
)
def test_a_file_that_is_cut_short_is_refused(tmp_path, content, message):
    (write_tiny(tmp_path / "cut") / "data.noun").write_text(content)
    with pytest.raises(ConceptAtlasError, match=message):
        read_wordnet(tmp_path / "cut")


def test_a_wrong_place_says_how_to_get_wordnet(tmp_path, monkeypatch):
    with pytest.raises(ConceptAtlasError, match=r"there is no .*data\.noun\. Install"):
        find_wordnet(str(tmp_path))
    zipfile.ZipFile(tmp_path / "other.zip", "w").close()
    with pytest.raises(ConceptAtlasError, match="no complete zip archive"):
        read_wordnet(tmp_path / "other.zip")
    monkeypatch.setenv("WNSEARCHDIR", str(write_tiny(tmp_path / "mine")))
    assert (find_wordnet("auto"), find_wordnet("none")) == (tmp_path / "mine", None)


@pytest.mark.slow
def test_the_real_database_has_its_published_size():
    wordnet = read_wordnet(wordnet_folder())
    assert sum(part == "noun" for part, _ in wordnet.synsets) in (82115, 82192)  # 3.0, 3.1
