"""A run for a person to follow: live in a terminal, and otherwise one line for each job."""

import re
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mean

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from conceptatlas.io.text import printable
from conceptatlas.pipeline.closing import as_line, failures, summary
from conceptatlas.pipeline.jobs import PlannedJob
from conceptatlas.pipeline.sizes import job_cost

_LOG_LINE = re.compile(r"^\S+ \S+ (INFO|WARNING) (.*)\n", re.MULTILINE)
_MOST_JOBS_SHOWN = 12
_SECONDS_BETWEEN_LOOKS = 2


@dataclass
class Progress:
    """Jobs go by the numbers that Snakemake gives them."""

    console: Console = field(default_factory=lambda: Console(stderr=True, soft_wrap=True))
    jobs: Sequence[PlannedJob] = ()  # all that the targets need
    due: Counter[str] = field(default_factory=Counter)  # how many of each rule have to run
    done: Counter[str] = field(default_factory=Counter)
    running: dict[int, tuple[PlannedJob, float]] = field(default_factory=dict)  # and since when
    failed: dict[int, PlannedJob] = field(default_factory=dict)
    warned: set[str] = field(default_factory=set)
    live: Live | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def begin(self, jobs: Sequence[PlannedJob], counts: Mapping[str, int]) -> None:
        rules = {job.task.rule for job in jobs}
        self.jobs = jobs
        self.due = Counter({rule: count for rule, count in counts.items() if rule in rules})
        self._began, self._ends, self._estimated = time.monotonic(), 0.0, 0.0
        if not self.due:
            self.say("Nothing to be done.")
            return
        self.say(f"{self.due.total()} of {len(jobs)} jobs need to run.")
        threading.Thread(target=self._watch_logs, daemon=True).start()
        if self.console.is_terminal:
            self.live = Live(console=self.console, get_renderable=self._screen, transient=True)
            self.live.start()

    def start(self, number: int, job: PlannedJob) -> None:
        self.running[number] = job, time.monotonic()

    def finish(self, number: int) -> None:
        job, started = self.running.pop(number)
        now = time.monotonic()
        self.done[job.task.rule] += 1
        self.failed.pop(number, None)
        self._repeat_warnings(job)
        if not self.live:
            self.say(f"[{self._count()}] {job.title}: {_duration(now - started)}")
        elif now - self._estimated > _SECONDS_BETWEEN_LOOKS and self.done.total() >= 5:
            self._estimate(now)
        if job.task.why_outdated():  # as after --touch, which runs nothing
            self.warn(f"{job.task.name} is still out of date, and the next run will do it.")
            return
        for finding in job.task.stamp().get("findings", []):
            self.say(as_line(finding))

    def fail(self, number: int) -> None:
        self.failed[number], _ = self.running.pop(number)
        self._repeat_warnings(self.failed[number])

    def warn(self, text: str, about: str = "") -> None:
        with self._lock:
            if text not in self.warned:
                self.warned.add(text)
                self.say(f"Warning{about}: {text}", "yellow")

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(text, style))

    def end(self, was_stopped: bool) -> None:
        self.running.clear()
        if self.live:
            self.live.stop()
        if was_stopped:
            self.say("Stopped. Finished work is kept: run again to go on.")
        elif self.failed:
            self.say("\n".join(failures([*self.failed.values()])), "red")
        elif self.jobs and self.done >= self.due:
            self.say("\n" + "\n".join(summary(job.task for job in self.jobs)))

    def _watch_logs(self) -> None:
        """Show a warning while there is still time to stop the job that gave it."""
        while True:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            for job, started in list(self.running.values()):
                # Just after its start, a job can still have the log of its last run.
                if time.monotonic() - started > _SECONDS_BETWEEN_LOOKS:
                    self._repeat_warnings(job)

    def _repeat_warnings(self, job: PlannedJob) -> None:
        for level, text in _LOG_LINE.findall(job.logged()):
            if level == "WARNING":
                self.warn(printable(text), f" while {job.title}")

    def _estimate(self, now: float) -> None:
        """Scale the time so far by the work that is left. Sizes become known as jobs end."""
        work = {}
        for rule in self.due:
            scopes = [job.scope for job in self.jobs if job.task.rule == rule][:_MOST_JOBS_SHOWN]
            work[rule] = mean(job_cost(rule, scope, [], 1).seconds for scope in scopes)
        work_done = sum(work[rule] * self.done[rule] for rule in self.due)
        work_left = sum(work[rule] * count for rule, count in (self.due - self.done).items())
        self._ends, self._estimated = now + (now - self._began) * work_left / work_done, now

    def _count(self) -> str:
        return f"{self.done.total()}/{self.due.total()}"

    def _screen(self) -> Group:
        now = time.monotonic()
        left = f", about {_duration(max(self._ends - now, 5))} left" if self._ends else ""
        lines = [Text(f"{self._count()} jobs done in {_duration(now - self._began)}{left}", "bold")]
        for job, started in list(self.running.values())[:_MOST_JOBS_SHOWN]:
            steps = [text for _, text in _LOG_LINE.findall(job.logged())]
            lines.append(Text(f"  {job.title}, {_duration(now - started)}  "))
            lines[-1].append(printable(steps[-1]) if steps else "", "dim")
        for line in lines:
            line.truncate(self.console.width, overflow="ellipsis")
        return Group(*lines)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
