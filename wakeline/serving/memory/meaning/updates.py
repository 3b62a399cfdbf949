"""Whether a later statement gives another answer to a question than an earlier one did, in whatever words."""

import re
from collections import defaultdict
from collections.abc import Collection

from wakeline.serving.memory.meaning.likeness import are_numbered_apart
from wakeline.serving.memory.meaning.questions import Question
from wakeline.serving.memory.meaning.statements import Statement, in_digits
from wakeline.text.terms import folded

_DEPARTURE = re.compile(
    r"\b(?:replac\w+|dropp(?:ed|ing)|ditched|abandoned|retired|removed|deprecated|instead of|no longer|in favou?r of"
    r"|any ?more|took over|(?:switch|mov|migrat)(?:ed|ing) (?:\w+ ){0,3}(?:from|off|away)"
    r"|stopped using|gave up|is gone|moved out of|cancell?ed|phased out|got rid of|uninstalled)\b"
    r"|대신|걷어|버리고|없애|폐기|중단|그만|더 이상|해지|퇴사|제거|접고|떠나"
    r"|[교대]체[했하한됐되]|전환|갈아[탔타]|넘어[갔가왔]|넘겨|옮[겼기겨]|바[꿨꾸꿔뀌]|이전[했하]"
)
_CHANGE = re.compile(
    _DEPARTURE.pattern
    + r"|\b(?:now|nowadays|these days|from now|going forward|as of|switched|moved|migrated|changed|became|went to"
    r"|(?:up|down)graded|updated|renamed|raised|lowered|increased|reduced|bumped|extended|shortened|cut to)\b"
    r"|이제|앞으로|지금은|요즘은|(?:부터는?) |변경[했됐하되]|올렸|내렸|늘렸|줄였|낮췄|높였|기로 했"
)
_MOVE = re.compile(
    r"\b(?:moved|switched|migrated|changed) .*\bto\b|로 (?:옮|바[꿨꾸]|전환|이전|[교대]체|변경|갈아|넘어)"
)
_COUNT = r"(?<![\w.-])(?:\d+(?:[.,]\d+)*|one|two|three|four|five|six|seven|eight|nine|ten|twelve)"
_AMOUNTS = {
    "weekday": r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day|[월화수목금토일]요일",
    "clock": r"\b\d\d?:\d\d|\b\d\d? ?[ap]m\b|\d+시(?!간)|\bnoon|midnight|정오|자정",
    "duration": _COUNT
    + r"[ -]?(?:(?:ms|s|second|sec|minute|min|hour|day|week|month|year)s?\b|초|분(?!기)|시간|일|주|개월|달|년)"
    r"|\b(?:hourly|daily|nightly|weekly|monthly|yearly)|매[일주달월년]|하루|이틀|사흘|일주일|보름",
    "size": _COUNT + r" ?(?:[kmgt]i?b(?![a-z])|[메기]가)",
    "share": _COUNT + r" ?(?:%|percent|퍼센트)",
    "money": r"[$€£₩]\d[\d,.]*|\d[\d,.]* ?(?:만 ?원|원|dollars|euros)",
}
_MEASURED = re.compile(
    "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _AMOUNTS.items()) + f"|(?P<count>{_COUNT})(?![a-z])"
)
_UNIT = re.compile(r" ?([a-z]{3,4}|[명개번칸대장줄건배자회평])")
_ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|often|big)|\bwhen\b|\b(?:what|which) (?:time|day)|몇|얼마|언제|요일|며칠"
)
_ASKS_WHO = re.compile(r"\bwho\b|누[가구]")
_PERSON = re.compile(r"^[A-Z][a-z]+(?= [a-z]+s\b)|(?<!\w)[가-힣]{2,3}(?=(?: ?님)?[이가] )")
_ASKS_WHETHER = re.compile(r"^(?:can|may|should|do|does|is|are|must)\b|도 [돼되]|야 [해하돼]")
_LATIN = re.compile(r"[a-z][a-z\d]+")
_TOPIC = re.compile(r"([가-힣]{2,}?)(?<!에서)(?<![에로터])[은는] ")
_HALF, _FEW, _PLAIN = 0.5, 2, 3


def is_update(old: Statement, new: Statement, question: Question) -> bool:
    """It is about the same thing, and has another value of the same kind or says that something changed."""
    if not question.is_pointed or question.share_in(old) < _HALF or question.is_about_another(old):
        return False
    if is_departure(new, values_of(old, question)):
        return True
    if question.is_about_another(new) or are_numbered_apart(old, new) or _has_other_topic(old, new, question):
        return False
    lost = [
        phrase
        for phrase in question.phrases()
        if any(word.is_in(old) for word in phrase) and not any(word.is_in(new) for word in phrase)
    ]
    if not question.share_in(new) or any(not word.is_predicate for phrase in lost for word in phrase):
        return False
    before, now = _amounts(old, question), _amounts(new, question)
    if kinds := before.keys() & now.keys():
        return any(before[kind] != now[kind] for kind in kinds)
    if "bare" in now and (counted := [before[kind] for kind in before if kind.startswith("of ")]):
        return question.share_in(new) >= question.share_in(old) and now["bare"] not in counted
    if before and _ASKS_AMOUNT.search(question.text):
        return False
    if lost:
        is_moved = _MOVE.search(folded(new.text)) and not _ASKS_WHO.search(question.text)
        named, renamed = _names(old, question), _names(new, question)
        return bool(is_moved and named and renamed - named)
    return _has_other_words(old, new, question)


def _has_other_words(old: Statement, new: Statement, question: Question) -> bool:
    """With no amounts to go by, the earlier must be a plain answer, or the later must have all that it had."""
    has_all = all(word.is_in(new) for word in question.sought if word.is_in(old))
    if has_all and bool(old.negations) != bool(new.negations) and _ASKS_WHETHER.search(question.text):
        return True
    named, renamed = _names(old, question), _names(new, question)
    is_plain = sum(not question.mentions(word) for word in old.words) <= _PLAIN
    if named and named <= renamed and not (renamed - named and _DEPARTURE.search(folded(new.text))):
        return False
    if _CHANGE.search(folded(new.text)):
        return is_plain or (has_all and bool(named and renamed))
    return (has_all or not _ASKS_WHO.search(question.text)) and is_plain and bool(named and renamed)


def values_of(said: Statement, question: Question) -> list[str]:
    """What a plain answer adds to the question: its names, or else its one or two other words."""
    if question.support_in(said) <= _HALF:
        return []
    others = [word for word in dict.fromkeys(said.words) if len(word) > 1 and not question.mentions(word)]
    others = [word for word in others if not word.isdigit()]
    names = _names(said, question)
    named = [word for word in others if any(name.startswith(word.rstrip("i")) for name in names)]
    if _CHANGE.search(folded(said.text)):
        return [word for word in named if not is_departure(said, [word])][:1]
    return named[:1] or (others if len(others) <= _FEW and not _amounts(said, question) else [])


def is_departure(said: Statement, values: Collection[str]) -> bool:
    """It says that they were given up, rather than taken up."""
    lower = folded(said.text)
    return bool(values and _DEPARTURE.search(lower)) and all(
        value in said.words and not re.search(rf"\b(?:to|with|for) {re.escape(value)}|{re.escape(value)}\w*로\b", lower)
        for value in values
    )


def _names(said: Statement, question: Question) -> set[str]:
    """In Korean, any word in Latin letters. Where a person is asked for, the subject too."""
    names = [*(said.names if said.text.isascii() else _LATIN.findall(folded(said.text)))]
    names += map(folded, _PERSON.findall(said.text)) if _ASKS_WHO.search(question.text) else ()
    return {name for name in names if not question.mentions(name)}


def _amounts(said: Statement, question: Question) -> dict[str, set[str]]:
    """By kind. A count is of the kind of its unit, or else of the word before it: 88 characters, Python 3.12."""
    lower, found = in_digits(folded(said.text)), defaultdict(set)
    for match in _MEASURED.finditer(lower):
        if match.lastgroup != "count":
            found[str(match.lastgroup)].add(match[0])
            continue
        if unit := _UNIT.match(lower, match.end()):
            found[f"of {unit[1].replace('회', '번')}"].add(match[0])
        else:
            found["bare"].add(match[0])
        if (
            (before := lower[: match.start()].removesuffix("to ").split()[-1:])
            and question.mentions(before[0])
            and len(before[0]) > 1
        ):
            found[f"after {before[0][:2]}"].add(match[0])
    return found


def _has_other_topic(old: Statement, new: Statement, question: Question) -> bool:
    """Korean has no capitals to tell a name by, but 은 and 는 mark whom a sentence is about."""
    before, now = _TOPIC.match(old.text), _TOPIC.match(new.text)
    return bool(before and now and question.mentions(before[1]) and not question.mentions(now[1]))
