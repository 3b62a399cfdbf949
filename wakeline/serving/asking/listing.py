"""Whether a question wants every match, and so may need many pages."""

import re

from wakeline.text.terms import folded

_ENGLISH = re.compile(
    r"\b(?:(?<!\bat )(?<!\bafter )(?<!\bof )all|every(?:one|body|thing)?(?! (?:day|week|month|year|time)\b)|enumerate"
    r"|exhaustive|(?:full|complete|whole|entire) list|list of)\b|(?:^|[.?!,] |\b(?:please|you|and) )list\b"
)
_KOREAN = re.compile(
    r"(?<![가-힣])(?:모든|모두|전부(?!터)|전체|전원의|싹)|모조리|빠짐\s?없이|남김\s?없이|목록|리스트|명단|나열|열거"
    r"|(?<![가-힣])다\s?(?:알려|보여|찾아|말해|뽑아|적어|가져)"
)


def wants_all(question: str) -> bool:
    """A false yes only allows more turns, so it leans that way."""
    text = " ".join(folded(question).split())
    return bool(_ENGLISH.search(text) or _KOREAN.search(text))
