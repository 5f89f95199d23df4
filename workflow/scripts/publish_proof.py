from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_proof
from conceptatlas.explorer.proof_data import proof_data, proof_summary
from conceptatlas.explorer.proof_figures import draw_cut_and_cost, draw_effects
from conceptatlas.io.figures import save_figure
from job import Job


def main(job: Job) -> None:
    tokens, scores, terms = job.tables("tokens", "scores", "terms")
    name, data = (
        job.wildcards["edit_study"],
        proof_data(job.settings["model"], tokens, scores, terms),
    )
    write_data(data, job.writes("data"))
    job.write_json("summary", proof_summary(name, data, scores))
    write_proof(scores, job.writes_all("tables")[0])
    with figure_style():
        save_figure(draw_cut_and_cost(data, name), *job.writes_all("figures")[:2])
        save_figure(draw_effects(data, name), *job.writes_all("figures")[2:])
    job.bundle()
