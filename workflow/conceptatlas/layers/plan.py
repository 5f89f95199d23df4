"""The checked ``layers`` section: each study with its texts and its edits."""

from pathlib import Path

from conceptatlas.datasets.catalogue import DataFile, locate_corpus
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.layers.settings import Study
from conceptatlas.tasks.plan import DebiasPlan


class LayersPlan:
    def __init__(self, studies: list[Study], debias: DebiasPlan) -> None:
        self.studies = {str(study.name): study for study in studies}
        self.corpora, self.new_texts, self.edits = {}, {}, {}
        for name, study in self.studies.items():
            new_text = study.extend.text if study.extend else ()
            self.corpora[name] = locate_corpus("corpus", study.corpus, "layers")
            self.new_texts[name] = locate_corpus("text", new_text, "layers")
            self.edits[name] = debias.edits_of(study.model, study.edits)
            if study.liwc and not (path := Path(study.liwc).expanduser()).is_file():
                raise ConceptAtlasError(
                    f"layers: there is no file {path.absolute()} for 'liwc'. Check the spelling."
                )

    @property
    def files(self) -> list[DataFile]:
        texts = (*self.corpora.values(), *self.new_texts.values())
        return [at.file for files in texts for at in files]
