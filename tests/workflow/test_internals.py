"""What workflow/snakemake_internals.py takes from Snakemake. All tests here run through it."""

import inspect
import os
import re
import shutil

import pytest
import snakemake.api
from snakemake.io import _IOFile
from snakemake.persistence import MetadataRecord
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.workflow import DAG

from conceptatlas.io.tables import read_table
from projects import configure, copy_checkout, planned, run, snakemake, write_models
from samples import CHECKOUT


@pytest.mark.parametrize("method", [DAG.update_needrun, DAG.check_output_mtime, _IOFile.is_newer])
def test_what_is_replaced_is_still_a_coroutine_that_snakemake_calls(method):
    assert inspect.iscoroutinefunction(method)
    assert f".{method.__name__}(" in inspect.getsource(DAG)


def test_the_scheduler_still_wakes_itself_in_the_way_that_is_replaced():
    assert "self._open_jobs.release()" in inspect.getsource(JobScheduler._schedule_reevalutation)


def test_a_forked_job_gives_what_its_shell_command_does(tmp_path):
    write_models(copy_checkout(tmp_path))
    configure(tmp_path, ["a"])
    output = snakemake(tmp_path, target := "results/models/a/tokens.parquet", "--printshellcmds")
    benchmark = (tmp_path / "results/benchmarks/read_embeddings/a.tsv").read_text().splitlines()
    assert float(dict(zip(*map(str.split, benchmark), strict=True))["max_rss"]) > 20
    forked = read_table(tmp_path / target)
    shutil.rmtree(tmp_path / "results/models")
    run(["bash", "-c", re.search(r"printf .*", output)[0]], tmp_path)
    assert read_table(tmp_path / target).equals(forked)


def test_the_records_that_an_upgrade_reads_keep_their_fields():
    assert {"params", "input", "input_checksums", "starttime", "endtime"} <= {
        *MetadataRecord.model_fields
    }


def test_no_rule_file_reaches_into_snakemake():
    files = [
        CHECKOUT / "Snakefile",
        CHECKOUT / "workflow/Snakefile",
        *CHECKOUT.glob("workflow/rules/*"),
    ]
    assert [file.name for file in files if re.search(r"\bworkflow\.\w", file.read_text())] == []


def test_the_default_target_overrides_and_dates_without_any_profile(tmp_path):
    write_models(copy_checkout(tmp_path))
    configure(tmp_path, ["a"], layers={"studies": [{"model": "a", "corpus": "demo"}]})
    bare = ("--workflow-profile", "none")
    output = snakemake(tmp_path, "-n", *bare, "--config", "models=[b]")
    assert "layer study 'a' is left out" in output and "assemble_report" in planned(output)
    os.utime(tmp_path / "a/model.safetensors", (4e9, 4e9))
    for expected in ({"read_embeddings a"}, set()):
        assert planned(snakemake(tmp_path, "results/models/a/tokens.parquet", *bare)) == expected
