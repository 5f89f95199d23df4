import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.liwc import read_liwc
from conceptatlas.datasets.tagged import read_corpus

CONLL = "-DOCSTART- -X- O O\n\nAnn NNP I-NP I-PER\nsang VBD I-VP O\n\n# SYM O O\n1 CD I-NP O\n"
CONLL_U = (
    "# text = Don't go\n1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tDo\tdo\tAUX\tVB\t_\t3\taux\t_\t_\n2\tn't\tnot\tPART\t_\t_\t3\tadvmod\t_\t_\n"
)
PMB = (
    "### made by a program\n# newdoc id = 1\n# tok:a\ttok:a\tsym:a\tsem:a\tcat:a\tsns:a\trol:a\n"
    "New~York\tNew~York\tnew~york\tGPE\tn\tcity.n.01\t[]\n"
)
LIWC = (
    "%\n1\tposemo\n2\tmotion (Moving about)\n%\n"
    "happ*\t1\nhappen*\t2\nRun\t1\t2\nkind of\t1\nlike\t(02 1)1/2\n"
)
SAVINGS = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: f"\n{text}\n\n".encode(),
]


def written(tmp_path, content):
    (path := tmp_path / "file.txt").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return path


@pytest.mark.parametrize("saved", SAVINGS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            CONLL,
            [
                {
                    "words": ["Ann", "sang"],
                    "pos": ["NNP", "VBD"],
                    "chunk": ["B-NP", "B-VP"],
                    "ner": ["B-PER", None],
                },
                {
                    "words": ["#", "1"],
                    "pos": ["SYM", "CD"],
                    "chunk": [None, "B-NP"],
                    "ner": [None, None],
                },
            ],
        ),
        (CONLL_U, [{"words": ["Do", "n't"], "upos": ["AUX", "PART"], "pos": ["VB", None]}]),
        (PMB, [{"words": ["New York"], "sem": ["GPE"], "ccg": ["n"]}]),
        ("Ann B-PER\nsang O\n", [{"words": ["Ann", "sang"], "ner": ["B-PER", None]}]),
        (
            "Ann sang.\n\nBo left.\n\n",
            [{"words": ["Ann", "sang", "."]}, {"words": ["Bo", "left", "."]}],
        ),
    ],
)
def test_each_layout_is_recognised(tmp_path, text, expected, saved):
    assert read_corpus(written(tmp_path, saved(text))) == expected


def test_unclear_columns_need_names(tmp_path):
    path = written(tmp_path, "7 Ann NNP\n3 sang VBD\n")
    with pytest.raises(ConceptAtlasError, match="Name them"):
        read_corpus(path)
    assert read_corpus(path, columns={"word": 2, "own": 3}) == [
        {"words": ["Ann", "sang"], "own": ["NNP", "VBD"]}
    ]
    with pytest.raises(ConceptAtlasError, match="no column 4"):
        read_corpus(path, columns={"own": 4})


def test_a_broken_row_is_not_taken_for_running_text(tmp_path):
    with pytest.raises(ConceptAtlasError, match="line 8: 2 columns in place of 4"):
        read_corpus(written(tmp_path, f"{CONLL}cut NN\n"))


@pytest.mark.parametrize(
    "saved", [*SAVINGS, lambda text: f"A title\n{text}".replace("\t", ",").encode()]
)
def test_a_word_takes_its_own_entry_or_its_longest_stem(tmp_path, saved):
    dictionary = read_liwc(written(tmp_path, saved(LIWC)))
    motion = "motion (Moving about)"
    found = [
        dictionary.categories(word) for word in ("Happy", "happened", "run", "runs", "kind", "like")
    ]
    assert found == [{"posemo"}, {motion}, {"posemo", motion}, set(), set(), set()]


@pytest.mark.parametrize(
    ("text", "message"),
    [("happy,1\n", "no LIWC dictionary"), (f"{LIWC}sad\t9\n", "line 10: there is no category 9")],
)
def test_a_wrong_dictionary_is_explained(tmp_path, text, message):
    with pytest.raises(ConceptAtlasError, match=message):
        read_liwc(written(tmp_path, text))


def test_a_word_keeps_its_vowel_signs(tmp_path):
    assert read_corpus(written(tmp_path, "हिन्दी भाषा")) == [{"words": ["हिन्दी", "भाषा"]}]
