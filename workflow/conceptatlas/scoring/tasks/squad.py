"""The reader of SQuAD 1.1 and 2.0: an article of the original file, or a row of Hugging Face's."""

from collections.abc import Iterator

from conceptatlas.datasets.examples import Example, Record, field, place_of, text_of


def squad(record: Record, may_lack_answer: bool) -> Iterator[Example]:
    if "paragraphs" in record:
        for paragraph in record["paragraphs"]:
            for asked in paragraph["qas"]:
                answers = {
                    key: [answer[key] for answer in asked["answers"]]
                    for key in ("text", "answer_start")
                }
                flat = {"context": paragraph["context"], "question": asked["question"]}
                yield from squad(flat | {"answers": answers}, may_lack_answer)
        return
    context, question = text_of(record, "context"), text_of(record, "question").strip()
    texts, starts = (field(record, "answers")[key] for key in ("text", "answer_start"))
    if not texts and not may_lack_answer:
        raise ValueError("a question has no answer, which only the task squad_v2 allows")
    start = place_of(starts[0]) if texts else -1
    if texts and not context.startswith(texts[0], start):
        raise ValueError(f"the answer to {question[:60]!r} is not at its answer_start")
    yield Example(question, context, start, answers=texts)
