import hashlib
import uuid

import pytest

from tests.secrets.fakes import HEX, KEYS, draw, encoded, github, noise, private_key
from wakeline.config import load_config
from wakeline.domain.document import GivenChunk, document, joined
from wakeline.domain.errors import UsageError
from wakeline.domain.secrets.scanner import Scanner

SCANNER = Scanner({}, [])


@pytest.mark.parametrize(("kind", "key"), KEYS, ids=[kind for kind, _ in KEYS])
@pytest.mark.parametrize("around", ["{}", "Use {}.", "키는{}입니다", 'X="{}"\nY=1'])
def test_a_key_is_named_and_taken_out_whole(kind, key, around):
    redacted = SCANNER.redacted(around.format(key))
    assert redacted == around.format(f"[redacted: {kind}]") == SCANNER.redacted(redacted)


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgresql://app:{}@db/shop", "k9" + noise(10)),
        ("DD_API_KEY={}", noise(32, HEX)),
        ('{{"client_secret": "{}"}}', noise(20)),
        ("Authorization: Bearer {}", noise(24)),
        ("https://shop.example/a?access_token={}&b=1", noise(24)),
        ("https://shop.example/a?q=x%20{}", github()),
        ("one\\n{}", github()),
        ("cut short: {}", private_key()[:130]),
    ],
    ids=range(8),
)
def test_its_surroundings_give_a_secret_away(around, secret):
    ((start, end, _),) = SCANNER.spans(text := around.format(secret))
    assert text[start:end] == secret


ORDINARY = {
    "uuid": lambda: f"{uuid.UUID(int=draw.getrandbits(128))} {str(uuid.UUID(int=draw.getrandbits(128))).upper()}",
    "named uuid": lambda: f"token: {uuid.UUID(int=draw.getrandbits(128))} Job_{uuid.UUID(int=draw.getrandbits(128))}",
    "hashes": lambda: " ".join(noise(size, HEX) for size in (7, 16, 32, 40, 56, 64, 96, 128)),
    "upper hash": lambda: hashlib.sha256(draw.randbytes(8)).hexdigest().upper(),
    "image": lambda: f"registry/App@sha256:{noise(64, HEX)} 0x{noise(40, HEX + 'ABCDEF')}",
    "integrity": lambda: f"sha256-{encoded(32)} sha512-{encoded(64)} h1:{encoded(32)} SHA256:{encoded(32)}",
    "named hash": lambda: f'"checksum": "{encoded(32)}", password = {noise(40, HEX)}',
    "bcrypt": lambda: f"$2b$12${noise(53)}",
    "ulid": lambda: noise(26, "0123456789ABCDEFGHJKMNPQRSTVWXYZ"),
    "ids": lambda: f"call_{noise(24)} chatcmpl-{noise(29)} fileId={noise(44)}",
    "identifiers": lambda: (
        "AbstractSingletonProxyFactoryBean2Impl test_HTTP2_push_is_read_v3 Qwen2VLForConditionalGeneration"
    ),
    "model": lambda: "Cohere2MoeForAI/c4ai-command-r-v01 meta-llama/Meta-Llama-3-70B-Instruct-GPTQ",
    "path": lambda: f"/var/folders/{noise(30)}/T/Build2 src/Main/V2/UserAPI/OAuth2Handler.java {noise(40)}.png",
    "url": lambda: f"https://docs.example/d/{noise(44)}/edit?usp={noise(40)} postgresql://user:password@host/db",
    "data": lambda: f"data:image/png;base64,{encoded(60)} data:image/png;base64,{encoded(3000)}",
    "certificate": lambda: "\n".join(["-----BEGIN CERTIFICATE-----", *(encoded(48) for _ in range(9)), encoded(33)]),
    "public key": lambda: f"ssh-ed25519 AAAA{encoded(48)} kim@desk",
    "korean": lambda: "비밀번호는 매달 바꾸고, 토큰과 개인 키는 금고에 보관합니다. 주문번호 20240301-0000123456789",
    "talk": lambda: (
        f"It begins -----BEGIN RSA {'PRIVATE'} KEY----- and api_key = YOUR_API_KEY_GOES_HERE, ghp_{'x' * 36}"
    ),
    "code": lambda: "secret = load_secret_from_environment(name); token = AuthenticationTokenProvider()",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_text_passes(name):
    draw.seed(name)
    for text in (ORDINARY[name]() for _ in range(300)):
        assert SCANNER.redacted(text) == text


def test_nearly_every_random_token_is_found():
    draw.seed(1)
    assert sum(bool(SCANNER.spans(f"use {noise(40)} here")) for _ in range(1000)) >= 985


def test_a_columns_name_speaks_for_its_value():
    row = {"api_key": noise(32, HEX), "commit": noise(40, HEX), "etag": noise(44), "parent_id": noise(44)}
    assert SCANNER.redacted(row) == row | {"api_key": "[redacted: high-entropy token]"}


def test_names_that_are_redacted_stay_apart():
    assert list(SCANNER.redacted({github(): 1, github(): 2}).values()) == [1, 2]


def test_the_configs_patterns_add_and_allow():
    scanner = Scanner({"badge": r"\bB-\d{4}\b", "word": "redacted"}, ["^B-0000$", "^pk_"])
    text = f"한\0글 B-1234, B-12345, B-0000 pk_{noise(40)}"
    assert scanner.redacted(text) == text.replace("B-1234,", "[redacted: badge],")
    assert scanner.redacted(scanner.redacted(text)) == scanner.redacted(text)


@pytest.mark.parametrize("piece", ["a", "eyJ-", "sk-", "://a:", "aB3/", "glpat-", f"-----BEGIN {'PRIVATE'} KEY-----"])
def test_text_that_would_make_a_pattern_backtrack_is_got_through(piece):
    text = piece * (1_000_000 // len(piece)) + f"!@ {github()}"
    assert Scanner({"nested": "(a+)+$b"}, []).spans(text)[-1].kind == "GitHub token"


def test_a_documents_outline_follows_its_text():
    key = private_key()
    chunks = [f"One {github()}", f"Two {key[:100]}", f"{key[100:]} end", "Four"]
    values = SCANNER.redacted_document(document(noise(40), "chunks", *joined(map(GivenChunk, chunks))))
    assert [values["text"][mark["at"] :][:4] for mark in values["outline"]] == ["One ", "Two ", "Four"]
    assert values["title"] == values["path"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("patterns.a = '(x'", "secrets.patterns.a: .*unclosed group"),
        ("patterns.a = '(?<=x)y'", "look-around"),
        ("allow = ['x*']", "secrets.allow.0: it matches empty text"),
        ("patterns.'a]' = 'x'", "a pattern's name"),
        ("action = 'warn'", "'block', 'redact' or 'off'"),
    ],
)
def test_a_bad_setting_says_why(tmp_path, setting, message):
    (path := tmp_path / "wakeline.toml").write_text(f"[secrets]\n{setting}")
    with pytest.raises(UsageError, match=message):
        load_config(path)
