"""A run for a person to follow: live in a terminal, and otherwise one line for each job."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from conceptatlas.io.text import printable
from conceptatlas.pipeline.closing import failures, logged, summary, title
from conceptatlas.pipeline.receipts import PlannedJob

_LOG_LINE = re.compile(r"^\S+ \S+ (INFO|WARNING) (.*)", re.MULTILINE)
_MOST_JOBS_SHOWN = 12


@dataclass
class Progress:
    console: Console = field(default_factory=lambda: Console(stderr=True, soft_wrap=True))
    jobs: Sequence[PlannedJob] = ()  # all that was asked for
    waiting: dict[str, PlannedJob] = field(default_factory=dict)  # what has yet to finish
    running: dict[str, float] = field(default_factory=dict)  # since when
    failed: dict[str, PlannedJob] = field(default_factory=dict)
    warned: set[str] = field(default_factory=set)
    live: Live | None = None

    def begin(
        self,
        jobs: Sequence[PlannedJob],
        due: Sequence[PlannedJob],
        work: Callable[[PlannedJob], float],
    ) -> None:
        """``work`` estimates a job's core-seconds, and does so better once its inputs exist."""
        self.jobs, self.waiting, self._work = jobs, {str(job.log): job for job in due}, work
        self._total, self._began = len(due), time.monotonic()
        self._work_done, self._ends, self._estimated = 0.0, 0.0, 0.0
        if due and self.console.is_terminal:
            self.live = Live(console=self.console, get_renderable=self._screen, transient=True)
            self.live.start()

    def start(self, log: str) -> None:
        self.running[log] = time.monotonic()

    def finish(self, log: str) -> None:
        job, now = self.waiting.pop(log), time.monotonic()
        seconds = now - self.running.pop(log, now)
        self.failed.pop(log, None)
        self._repeat_warnings(job)
        self._work_done += self._work(job)
        if not self.live:
            self.say(f"[{self._done()}] {title(job)}: {_duration(seconds)}")
        elif now - self._estimated > 2 and self._total - len(self.waiting) >= 5:
            left = sum(map(self._work, self.waiting.values()))
            self._ends, self._estimated = now + (now - self._began) * left / self._work_done, now

    def fail(self, log: str) -> None:
        self.running.pop(log, None)
        self.failed[log] = self.waiting[log]
        self._repeat_warnings(self.failed[log])

    def warn(self, text: str, about: str = "") -> None:
        if text not in self.warned:
            self.warned.add(text)
            self.say(f"Warning{about}: {text}", "yellow")

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(text, style))

    def end(self, was_stopped: bool) -> None:
        if self.live:
            self.live.stop()
        if was_stopped:
            self.say("Stopped. Finished work is kept: run again to go on.")
        elif self.failed:
            self.say("\n".join(failures([*self.failed.values()])), "red")
        elif self.jobs and not self.waiting:
            self.say("\n" + "\n".join(summary(self.jobs)))

    def _repeat_warnings(self, job: PlannedJob) -> None:
        for level, text in _LOG_LINE.findall(logged(job)):
            if level == "WARNING":
                self.warn(printable(text), f" while {title(job)}")

    def _done(self) -> str:
        return f"{self._total - len(self.waiting)}/{self._total}"

    def _screen(self) -> Group:
        now = time.monotonic()
        left = f", about {_duration(max(self._ends - now, 5))} left" if self._ends else ""
        lines = [Text(f"{self._done()} jobs done in {_duration(now - self._began)}{left}", "bold")]
        for log, since in list(self.running.items())[:_MOST_JOBS_SHOWN]:
            if job := self.waiting.get(log):
                steps = [text for _, text in _LOG_LINE.findall(logged(job))]
                lines.append(Text(f"  {title(job)}, {_duration(now - since)}  "))
                lines[-1].append(printable(steps[-1]) if steps else "", "dim")
        for line in lines:
            line.truncate(self.console.width, overflow="ellipsis")
        return Group(*lines)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
