"""What `conceptatlas run` prints."""

import io
import re
from pathlib import Path

from rich.console import Console

from conceptatlas.pipeline.closing import summary
from conceptatlas.pipeline.config import Plan
from conceptatlas.pipeline.jobs import PlannedJob
from conceptatlas.pipeline.progress import Progress
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.stamps import Task
from projects import COMMAND, configure, run, write_models


def test_a_line_for_each_job_each_warning_once_and_then_the_findings(whole_study):
    progress, _, ending = (whole_study / "output.txt").read_text().partition("\nFindings")
    lines = progress.splitlines()
    jobs = [line for line in lines if re.match(r"\[\d+/\d+\] ", line)]
    warnings = [line for line in lines if line.startswith("Warning")]
    assert len(jobs) == len(list(whole_study.glob("results/stamps/**/*.json"))) > 50
    assert len([line for line in lines if line[0] != " "]) - len(jobs) - len(warnings) <= 2
    assert len({line.rpartition("): ")[2] for line in warnings}) == len(warnings) > 0
    assert len(ending.splitlines()) < 30
    assert re.search(
        r"first: In BBQ.* on resample-1: too little evidence \(a demonstration only\)", progress
    )
    assert [line for line in ending.splitlines() if "emonstration" in line] == [
        "  Demonstrations on model-written samples, which are no evidence: debias, tasks, layers."
    ]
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


def finished(rule, model, *findings):
    task = Task(rule, {"model": model}, {}, [], [], ".")
    task.leave_stamp(**task.causes(), findings=findings)
    return task


def test_many_models_findings_fit_and_no_stage_is_crowded_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tasks = [finished("evaluate_model", f"m{n}", f"m{n} best", f"m{n} next") for n in range(40)]
    tasks.append(finished("judge_experiment", "e", "the verdict\x1b[2J"))
    lines = list(summary(tasks))
    assert len(lines) <= 30 and lines[0] == "Findings (14 of 81)"
    assert r"  the verdict\x1b[2J" in lines and not any("next" in line for line in lines)


def test_a_terminal_shows_what_runs_its_step_and_the_time_left(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    screen, plan = io.StringIO(), Plan({"models": [f"lab/m{n}" for n in range(9)]})
    jobs = [
        PlannedJob(
            finished("weigh_graph", name), Scope(plan, {"model": name}), Path(name), {}, True
        )
        for name in plan.names
    ]
    progress = Progress(
        Console(file=screen, force_terminal=True, force_interactive=True, width=120)
    )
    progress.begin(jobs, {"weigh_graph": 9, "all": 1, "total": 10})
    for number in range(6):
        progress.start(number, jobs[number])
    for number in range(5):
        progress.finish(number)
    jobs[5].log.write_text("2026-01-01 10:00:00,1 INFO step 4 of 20: [bold]loss 2.2\n")
    progress.live.refresh()
    progress.end(was_stopped=True)
    shown = screen.getvalue()
    assert re.search(r"5/9 jobs done in \d+ s, about \d+ s left", shown)
    assert re.search(r"weighing the graph \(m5\), \d+ s .*step 4 of 20: \[bold\]loss", shown)
    assert "[5/9]" not in shown
