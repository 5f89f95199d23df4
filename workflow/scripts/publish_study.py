from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_both
from conceptatlas.explorer.study_data import study_data, study_summary, study_tables
from conceptatlas.explorer.study_figures import STUDY_FIGURES
from conceptatlas.io.figures import save_figure
from job import Job


def main(job: Job) -> None:
    tables = {name: table for name in job.input for table in job.tables(name)}
    name, data = job.wildcards["study"], study_data(job.settings["model"], tables)
    # The page spells a concept's words out itself.
    concepts = [row | {"words": None} for row in data["concepts"]]
    write_data(data | {"concepts": concepts}, job.writes("data"))
    job.write_json("summary", study_summary(name, data, tables))
    rows = study_tables(data)
    for path in job.writes_all("tables")[::2]:
        write_both(rows[path.stem], path, data["notice"])
    with figure_style():
        figures = {stem: draw(data, name) for stem, draw in STUDY_FIGURES.items()}
        for path in job.writes_all("figures"):
            save_figure(figures[path.stem], path)
    job.bundle()
