"""``snakemake --logger conceptatlas``: plain progress and findings in place of Snakemake's log."""

import gc
import logging
import os
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase

# What follows a failed job, and adds nothing to the job's own message.
_ECHOES = ("CalledProcessError", "job execution failed", "did not complete successfully")
_WORTH_SAYING = ("Creating conda environment", "Trying to restart", "Waiting at most")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        # Snakemake imports every plugin at each start, also for other workflows.
        from conceptatlas.pipeline.jobs import PLANNED
        from conceptatlas.pipeline.progress import Progress

        asked = self.common_settings
        self.shows_progress = not (
            asked.dryrun or asked.verbose or asked.printshellcmds or asked.quiet
        )
        self.progress, self.planned = Progress(), PLANNED
        self.has_begun = self.was_stopped = False
        if self.shows_progress:
            os.environ["CONCEPTATLAS_LOGS_ONLY"] = "1"

    def emit(self, record: logging.LogRecord) -> None:
        fields, text = vars(record), record.getMessage()
        event = fields.get("event")
        self.has_begun |= self.shows_progress and event == "workflow_started"
        if record.levelno == logging.WARNING and self.shows_progress:
            self.progress.warn(text)
        elif not (self.has_begun or text.startswith("Assuming")):
            # This is another kind of command, such as -n or --report.
            is_listing = getattr(self.common_settings, "stdout", False)
            print(self.format(record), file=sys.stdout if is_listing else sys.stderr)
        elif event == "run_info" or text.startswith("Nothing to be done"):
            self.progress.begin([*self.planned.values()], fields.get("stats", {}))
        elif event == "job_info":
            for path in self.planned.keys() & fields["input"]:
                self.progress.start(fields["jobid"], self.planned[path])
        elif event == "job_finished" and fields["job_id"] in self.progress.running:
            self.progress.finish(fields["job_id"])
        elif event == "job_error" and fields["jobid"] in self.progress.running:
            self.progress.fail(fields["jobid"])
        elif text.startswith(("Terminating processes", "Will exit after")):
            self.was_stopped = True
        elif text.startswith(_WORTH_SAYING) or (
            record.levelno >= logging.ERROR
            and event != "group_error"
            and not any(echo in text for echo in _ECHOES)
        ):
            self.progress.say(text)

    def close(self) -> None:
        if self.has_begun:
            self.has_begun = False
            self.progress.end(self.was_stopped)
        gc.freeze()  # which spares Python half a second of tidying up as it exits
        super().close()
