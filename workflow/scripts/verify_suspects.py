from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.health.suspects import unverified
from conceptatlas.health.verification import can_verify, verify_suspects
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    suspects, folder = job.table("suspects"), job.model_folder()
    try:
        can_verify(Description(folder))
        suspects = verify_suspects(suspects, Model.as_trained(folder))
    except ConceptAtlasError as error:
        suspects = unverified(suspects, str(error))
    job.write(suspects=suspects)
