"""``snakemake --logger conceptatlas``: plain progress and findings in place of Snakemake's log."""

import logging
import os
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase

# What follows a failed job, and adds nothing to the job's own message.
_ECHOES = (
    "CalledProcessError",
    "job execution failed",
    "did not complete successfully",
    "or was killed",
)
_WORTH_SAYING = ("Creating conda environment", "Trying to restart", "Waiting at most")


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        # Snakemake imports every plugin at each start, also for other workflows.
        from conceptatlas.pipeline.progress import Progress

        asked = self.common_settings
        self.shows_progress = not (
            asked.dryrun or asked.verbose or asked.printshellcmds or asked.quiet
        )
        self.progress, self.logs = Progress(), dict[int, str]()
        self.has_begun = self.was_stopped = False
        if self.shows_progress:
            os.environ["CONCEPTATLAS_LOGS_ONLY"] = "1"

    def emit(self, record: logging.LogRecord) -> None:
        fields, text = vars(record), record.getMessage()
        event = fields.get("event")
        self.has_begun |= self.shows_progress and event == "workflow_started"
        if "run" in fields and self.has_begun:
            self.progress.say(text if fields["run"][1] else "Nothing to be done.")
            self.progress.begin(*fields["run"])
        elif record.levelno == logging.WARNING and self.shows_progress:
            self.progress.warn(text)
        elif not (
            self.has_begun or text.startswith("Assuming")
        ):  # another kind of command, such as -n or --report
            is_listing = getattr(self.common_settings, "stdout", False)
            print(self.format(record), file=sys.stdout if is_listing else sys.stderr)
        elif event == "job_info" and fields["log"]:
            self.logs[fields["jobid"]] = fields["log"][0]
            self.progress.start(fields["log"][0])
        elif event == "job_finished" and fields["job_id"] in self.logs:
            self.progress.finish(self.logs[fields["job_id"]])
        elif event == "job_error" and fields["jobid"] in self.logs:
            self.progress.fail(self.logs[fields["jobid"]])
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
        super().close()
