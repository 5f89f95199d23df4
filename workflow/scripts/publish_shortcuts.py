from conceptatlas.auditing.shortcuts.result import ShortcutTables
from conceptatlas.explorer.run import shortcuts_entry
from conceptatlas.explorer.shortcut_page import write_shortcut_page
from job import Job


def main(job: Job) -> None:
    found = ShortcutTables(*job.tables("concepts", "examples"))
    job.publish(shortcuts_entry(job.wildcards["search"], job.settings["model"], found))
    write_shortcut_page(found, job.writes("page"))
