"""The checked ``layers`` section: each study with its texts and its edits."""

from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.catalogue import DataFile, locate_corpus
from conceptatlas.debias.plan import DebiasPlan
from conceptatlas.layers.settings import SamplingSettings, Study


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

    def corpus_settings(self, study: Study) -> dict[str, Any]:
        files = [text.plain() for text in self.corpora[str(study.name)]]
        return {"files": files, "sampling": study.part(SamplingSettings)}

    def extension_settings(self, study: Study) -> dict[str, Any]:
        files = [text.plain() for text in self.new_texts[str(study.name)]]
        return {
            "files": files,
            "extension": study.extend and study.extend.model_dump(exclude={"text"}),
        }

    @property
    def files(self) -> list[DataFile]:
        texts = (*self.corpora.values(), *self.new_texts.values())
        return [text.file for files in texts for text in files]
