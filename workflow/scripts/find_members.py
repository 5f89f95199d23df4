from conceptatlas.editing.run import MemberSearch
from conceptatlas.editing.settings import MemberSettings
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    folder = job.model_folder()
    search = MemberSearch(Description(folder), MemberSettings.parse(job.settings["study"]))
    model = Model.as_trained(folder, search.head)
    members = search.run(model, job.clustered(), job.table("confidence"))
    job.write(members=members)
    write_csv(rows_of(members), job.writes("listing"), for_excel=True)
