"""What `conceptatlas run` prints."""

import io
import re
from pathlib import Path

from rich.console import Console

from conceptatlas.pipeline.closing import summary
from conceptatlas.pipeline.progress import Progress
from conceptatlas.pipeline.receipts import PlannedJob
from projects import COMMAND, configure, run, write_models


def test_a_line_for_each_job_each_warning_once_and_then_the_findings(whole_study):
    progress, _, ending = (whole_study / "output.txt").read_text().partition("\nFindings")
    lines = progress.splitlines()
    jobs = [line for line in lines if re.match(r"\[\d+/\d+\] ", line)]
    warnings = [line for line in lines if line.startswith("Warning")]
    assert len(jobs) == len(list(whole_study.glob("results/receipts/**/*.json"))) > 50
    assert len(lines) - len(jobs) - len(warnings) <= 2
    assert len({line.rpartition("): ")[2] for line in warnings}) == len(warnings) > 0
    assert len(ending.splitlines()) < 30
    assert re.search(r"first: resample-1 .*: too little evidence \(a demonstration only\)", ending)
    named = re.findall(r"^  (\S+/\S+): ", ending.partition("The results are in")[2], re.M)
    assert len(named) == 14 and all((whole_study / "results" / path).exists() for path in named)


def test_a_run_with_nothing_to_do_repeats_only_the_findings_that_were_asked_for(whole_study):
    output = run([COMMAND, "run", "communities"], whole_study)
    assert "Nothing to be done" in output and "tiny: " in output
    assert "verdict" not in output.lower()


def test_a_failure_gives_its_cause_its_fix_and_its_log_once(tmp_path):
    write_models(tmp_path)
    with (tmp_path / "c.txt").open("a") as file:
        file.write("cut 0.5\n")
    configure(tmp_path, ["c.txt"])
    output = run([COMMAND, "run", "communities"], tmp_path, succeeds=False)
    for part in ("c.txt, line 301", "Repair or delete", "results/logs/read_embeddings/c.log"):
        assert output.count(part) == 1
    assert len(output.splitlines()) < 10 and "The results are in" not in output


def job(name, **fields):
    return PlannedJob(Path(f"results/logs/{name}.log"), {}, [], [], {}, **fields)


def test_many_models_findings_fit_and_no_stage_is_crowded_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs = [job(f"list_findings/m{n}", findings=[f"m{n} best", f"m{n} next"]) for n in range(40)]
    jobs.append(job("judge_experiment/e", findings=["the verdict\x1b[2J"]))
    for each in jobs:
        each.write_receipt({})
    lines = list(summary(jobs))
    assert len(lines) <= 30 and lines[0] == "Findings (14 of 81)"
    assert r"  the verdict\x1b[2J" in lines and not any("next" in line for line in lines)


def test_a_terminal_shows_what_runs_its_step_and_the_time_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    screen, jobs = io.StringIO(), [job(f"tune_tagger/m/{n}") for n in range(9)]
    progress = Progress(
        Console(file=screen, force_terminal=True, force_interactive=True, width=120)
    )
    progress.begin(jobs, jobs, lambda job: 1)
    for each in jobs[:6]:
        progress.start(str(each.log))
    for each in jobs[:5]:
        progress.finish(str(each.log))
    jobs[5].log.parent.mkdir(parents=True)
    jobs[5].log.write_text("2026-01-01 10:00:00,1 INFO step 4 of 20: [bold]loss 2.2\n")
    progress.live.refresh()
    progress.end(was_stopped=True)
    shown = screen.getvalue()
    assert re.search(r"5/9 jobs done in \d+ s, about \d+ s left", shown)
    assert re.search(r"fine-tuning a tagger \(m, 5\), \d+ s .*step 4 of 20: \[bold\]loss", shown)
    assert "[5/9]" not in shown
