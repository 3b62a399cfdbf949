"""One route of an OpenAI-compatible API. Errors never quote a reply, a key or a library's message."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from wakeline.domain.errors import Unavailable

CHECK_URL = "Check that the endpoint is the base URL of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1."


class Api:
    def __init__(self, role: str, endpoint: str, route: str, api_key: str | None) -> None:
        base = _parse(role, endpoint)
        path = base.path.rstrip("/").removesuffix(route) + route
        self.url = base.copy_with(path=path, userinfo=b"")  # httpx logs the URLs that it is given
        self.shown = f"The {role} endpoint at {base.scheme}://{base.netloc.decode()}"
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise Unavailable(f"The {role} API key has characters that HTTP cannot carry.", "Copy it again.")
        self.client = httpx.Client(
            headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            auth=(base.username, base.password) if base.userinfo and not key else None,
        )
        weakref.finalize(self, self.client.close)

    @contextmanager
    def failures(self, when_slow: str) -> Iterator[None]:
        try:
            yield
        except (httpx.TimeoutException, TimeoutError):
            raise Unavailable(f"{self.shown} did not answer in time.", when_slow) from None
        except httpx.HTTPError as error:
            raise Unavailable(
                f"{self.shown} cannot be reached ({type(error).__name__}).",
                "Check that it is running and that the URL is right.",
            ) from None

    def refusal(self, status: int, model: str, to_ask_less: str) -> Unavailable:
        if status in (401, 403):
            remedy = "Check the API key."
        elif status == 429:
            remedy = f"It is limiting requests: if that lasts, raise the quota or {to_ask_less}."
        elif status >= 500:
            remedy = "If that lasts, look in its log."
        elif status in (400, 413, 422):
            remedy = f"Check that it serves a model named {model!r}. If the request is too long for it, {to_ask_less}."
        else:
            remedy = f"{CHECK_URL} It must serve a model named {model!r}."
        return Unavailable(f"{self.shown} answered HTTP {status}.", remedy)


def _parse(role: str, endpoint: str) -> httpx.URL:
    invalid = Unavailable(f"The {role} endpoint is not a valid http or https URL.", CHECK_URL)
    try:
        url = httpx.URL(endpoint)
    except (httpx.InvalidURL, UnicodeError):
        raise invalid from None
    # An @ in the path is the tail of a password with a bare slash, whose head would pass for the host and port.
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535 or "@" in url.path:
        raise invalid
    return url
