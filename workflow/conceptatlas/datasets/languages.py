"""Which language a text is in, by how common its words are in each of wordfreq's languages."""

import math
import re
from functools import cache

ENGLISH = "en"

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_UNLISTED_SHARE = 1e-8


@cache
def language_of(text: str) -> str:
    """Return the code of the language under which the words are likeliest. English wins a tie."""
    from wordfreq import available_languages, get_frequency_dict

    words = _WORD.findall(text.casefold())

    def likelihood(language: str) -> float:
        shares = get_frequency_dict(language, "small")
        return sum(math.log(shares.get(word, _UNLISTED_SHARE)) for word in words)

    return max([ENGLISH, *sorted(available_languages("small"))], key=likelihood)
