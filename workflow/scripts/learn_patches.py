from conceptatlas.editing.apply import check_table
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.fitting import fitting_for_tokens
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    edit, options = Edit(*job.settings["edit"]), MethodOptions.parse(job.settings["options"])
    clustered, chosen, model = (
        job.clustered(),
        job.table("chosen"),
        Model.as_trained(job.model_folder()),
    )
    ids = chosen["token_id"].to_numpy()
    check_table(model, clustered.embeddings.vectors, ids)
    fitting = fitting_for_tokens(
        model, ids, clustered.embeddings.tokens["text"].take(ids).to_pylist()
    )
    job.write(patches=make_patches(clustered, chosen, edit, options, fitting))
