"""No write replaces or deletes a file that conceptatlas did not write."""

import json
import os

import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.cli import main
from conceptatlas.io.files import write_whole, written_folder
from conceptatlas.io.ownership import MANIFEST
from samples import clustered, contents, words, write_vectors


def write_folder(folder, **files):
    with written_folder(folder) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def test_a_write_replaces_only_an_empty_file_by_default(tmp_path):
    (path := tmp_path / "file").touch()
    write_whole(path, b"first")
    with pytest.raises(ConceptAtlasError, match=f"would be lost.*{path}"):
        write_whole(path, b"second")
    assert contents(tmp_path) == {"file": b"first"}


def test_a_folder_loses_only_its_own_unchanged_files(tmp_path):
    write_folder(tmp_path, kept="1", dropped="1")
    (tmp_path / "notes").write_text("mine")
    write_folder(tmp_path, kept="2")
    assert contents(tmp_path).keys() == {MANIFEST, "kept", "notes"}
    with pytest.raises(ConceptAtlasError, match="notes"):
        write_folder(tmp_path, kept="3", notes="ours")
    (tmp_path / "kept").write_text("changed")
    before = contents(tmp_path)
    with pytest.raises(ConceptAtlasError, match="kept"):
        write_folder(tmp_path, other="3")
    assert contents(tmp_path) == before


def test_a_manifest_reaches_nothing_outside_its_folder(tmp_path):
    write_folder(folder := tmp_path / "folder", file="same")
    (outside := tmp_path / "outside").write_text("same")
    (folder / "link").symlink_to(tmp_path)
    (checksum,) = json.loads((folder / MANIFEST).read_text()).values()
    listed = dict.fromkeys(["file", "../outside", "link/outside", str(outside)], checksum)
    (folder / MANIFEST).write_text(json.dumps(listed))
    write_folder(folder, file="new")
    assert outside.read_text() == "same"


def test_the_list_of_suspects_replaces_only_an_earlier_one(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_vectors(tmp_path / "a.txt", words(300), clustered(300))
    (tmp_path / "train.csv").write_text("text\nw1 w2\n")
    (tmp_path / "link.csv").symlink_to("list.csv")
    for _ in range(2):
        assert main(["check", "a.txt", "--csv", "link.csv"]) == 0
    assert (tmp_path / "link.csv").is_symlink()
    before = contents(tmp_path)
    assert before["list.csv"].startswith(b"\xef\xbb\xbftoken_id,")
    os.mkfifo("pipe")
    for target in ("a.txt", "train.csv", "pipe"):
        assert main(["check", "a.txt", "--csv", target]) == 2
        output = capsys.readouterr()
        assert target in output.err
    assert output.out == ""  # the refusal came before the work
    assert main(["check", "a.txt", "--corpus", "list.csv", "--csv", "link.csv"]) == 2
    assert contents(tmp_path) == before and (tmp_path / "pipe").is_fifo()
