import shlex

import pytest

from wakeline.cli.terminal.hints import with_command


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("describe {}", ["status", "--index", "my index"]),
        ('search {"query":"it\'s $(x)","highlight":true}', ["search", "--index", "my index", "it's $(x)"]),
        (
            'search {"query":"-v","match":"substring","collections":["상품"]}',
            ["search", "--index", "my index", "--collection", "상품", "--substring", "--", "-v"],
        ),
    ],
)
def test_an_offered_call_becomes_a_command_whose_words_stay_text(call, words):
    hint = with_command(f"Try: {call}", lambda verb: f"wakeline {verb} --index 'my index'")
    assert shlex.split(hint) == ["Try:", "wakeline", *words]


@pytest.mark.parametrize("hint", ["Ranked by text alone.", 'No record has: search {"a"}', "Found: search {}"])
def test_any_other_hint_is_left_alone(hint):
    assert with_command(hint, str) == hint
