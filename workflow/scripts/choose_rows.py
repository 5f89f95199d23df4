from conceptatlas.debias.edit_settings import FitSettings
from conceptatlas.debias.term_edit import TermEdit
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv
from conceptatlas.lm.model import Description
from job import Job


def main(job: Job) -> None:
    tokens = TermEdit(
        Description(job.model_folder()), FitSettings.parse(job.settings["study"])
    ).tokens
    job.write(tokens=tokens)
    header, *rows = rows_of(tokens)
    listing = ([*row, " ".join(touched)] for *row, touched in rows)
    write_csv([header, *listing], job.writes("listing"), for_excel=True)
