"""Secrets that are known by their form.

Each form must be valid for both Python and Rust, and linear for Python: a repeat is bounded, or cannot fail once it has
its least length, or cannot hold the form's own beginning.
"""

import re
from collections.abc import Iterator

from wakeline.domain.secrets.patterns import Pattern

_A, _U, _B = "[A-Za-z0-9]", "[A-Za-z0-9_-]", "[A-Za-z0-9+/]"
_FORMS = {
    "AWS access key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?-u:\b)",
    "Amazon Bedrock key": rf"(?:ABSK|bedrock-api-key-){_B}{{100,}}=*",
    "Google API key": rf"AIza{_U}{{35,}}",
    "Google OAuth secret": rf"GOCSPX-{_U}{{28,}}|ya29\.{_U}{{30}}[A-Za-z0-9_.-]*",
    "Azure key": rf"(?:AccountKey|SharedAccessKey)={_B}{{40,}}=*"
    rf"|[A-Za-z0-9_~.]{{3}}[0-9]Q~[A-Za-z0-9_~.-]{{31,34}}{_A}*",
    "Alibaba Cloud key": rf"LTAI{_A}{{16,}}",
    "DigitalOcean token": r"do[opr]_v1_[a-f0-9]{64,}",
    "Databricks token": r"dapi[a-f0-9]{32,}",
    "Vault token": rf"hv[sb]\.{_U}{{24,}}",
    "Anthropic key": rf"sk-ant-[a-z]{{2,10}}[0-9]{{2}}-{_U}{{20,}}",
    "OpenRouter key": r"sk-or-v1-[a-f0-9]{64,}",
    "OpenAI key": rf"sk-(?:proj|svcacct|admin)-{_U}{{40,}}|sk-{_A}{{32,}}",
    "Hugging Face token": rf"(?:hf|api_org)_{_A}{{34,}}",
    "Groq key": rf"gsk_{_A}{{48,}}",
    "xAI key": rf"xai-{_A}{{60,}}",
    "Perplexity key": rf"pplx-{_A}{{48,}}",
    "Replicate token": rf"r8_{_A}{{37,}}",
    "GitHub token": rf"gh[pousr]_{_A}{{36,}}|github_pat_{_A}{{22}}_{_A}{{40,}}",
    "GitLab token": rf"gl(?:pat|dt|rt|ptt|cbt|oas|soat|agent)-{_U}{{20}}(?:\.?{_U})*",
    "Atlassian token": rf"AT[AC]TT3[A-Za-z0-9_=-]{{100,}}|ATBB{_A}{{28,}}",
    "npm token": rf"npm_{_A}{{36,}}",
    "PyPI token": rf"pypi-AgE{_U}{{50,}}",
    "Docker Hub token": rf"dckr_[po]at_{_U}{{27,}}",
    "Slack token": r"(?:xox[abeprs]|xapp)-[0-9]{1,15}-[A-Za-z0-9-]{10,}",
    "Slack webhook": rf"hooks\.slack\.com/services/T{_A}{{8,12}}/B{_A}{{8,12}}/{_A}{{24,}}",
    "Stripe key": rf"[sr]k_(?:live|test)_{_A}{{20,}}|whsec_{_A}{{32,}}",
    "SendGrid key": rf"SG\.{_U}{{22}}\.{_U}{{43,}}",
    "private key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
}
_ANY_FORM = Pattern("|".join(_FORMS.values()))
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
"""Not within a word, though it may follow an escape."""
_KNOWN = [
    (kind, Pattern(form), re.compile(_START + "(?:" + form.replace("(?-u:", "(?:") + ")", re.ASCII))
    for kind, form in _FORMS.items()
]
_PLACEHOLDER = re.compile(r"EXAMPLE|[xX]{12}|0{16}")
_WEB_TOKEN = re.compile(rf"(?<!{_U})eyJ{_U}{{8,}}+\.eyJ{_U}{{8,}}+\.{_U}{{16,}}")
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}+:([^\s/@${}<>*\[\]\"]{8,200}+)@")
_KEY_BEGINS = re.compile(r"-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?|PuTTY-User-Key-File-[0-9]:")
_KEY_ENDS = re.compile(r"-----? ?END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?|Private-MAC: [0-9a-f]{1,128}")
_KEY_LINE = re.compile(f"{_B}{{40}}")
_KEY_LINES = re.compile(rf"(?:{_B}{{16,}}+=*|\s|\\[nr])*+")
_MOST_HEADER_CHARS, _MOST_KEY_CHARS = 300, 20_000


def known_secrets(text: str) -> Iterator[tuple[int, int, str]]:
    if _ANY_FORM.is_in(text):
        for kind, form, exact in _KNOWN:
            if form.is_in(text):
                yield from (
                    (*found.span(), kind) for found in exact.finditer(text) if not _PLACEHOLDER.search(found[0])
                )
    if "eyJ" in text:
        yield from ((*found.span(), "JSON Web Token") for found in _WEB_TOKEN.finditer(text))
    if "@" in text:
        for found in _URL_PASSWORD.finditer(text):
            if re.search("[0-9]", found[1]) and re.search("[A-Za-z]", found[1]):  # Not `user:password@host`.
                yield *found.span(1), "password in a URL"
    if "PRIVATE KEY" in text or "PuTTY" in text:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[tuple[int, int, str]]:
    """A first line alone is talk about keys. A key that is cut short is still one."""
    at = 0
    while begins := _KEY_BEGINS.search(text, at):
        at = begins.end()
        if body := _KEY_LINE.search(text, at, at + _MOST_HEADER_CHARS):
            ends = _KEY_ENDS.search(text, at, at + _MOST_KEY_CHARS) or _KEY_LINES.match(text, body.start())
            at = ends.end() if ends else body.end()
            yield begins.start(), at, "private key"
