"""The tools, answered over HTTP. What the service refuses is raised as it would be in this process."""

from typing import TypeVar

import httpx
from pydantic import BaseModel

from wakeline.domain.errors import Unavailable, UsageError, WakelineError
from wakeline.domain.values import from_json, to_json
from wakeline.shapes.assisted import LONGEST_CHAT_SECONDS, AskRequest, MessagesRequest
from wakeline.shapes.common import ErrorReply
from wakeline.shapes.memory import BankRequest
from wakeline.shapes.upkeep import FeedbackRequest

R = TypeVar("R", bound=BaseModel)


class Remote:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        if not url.startswith(("http://", "https://")):
            raise UsageError("The service's URL does not start with http:// or https://.", "For a folder, use `open`.")
        if token is not None and not (token.isascii() and token.isprintable() and token and " " not in token):
            raise UsageError(
                "The token is empty, or has a space or a character outside ASCII.", "Check how it is read."
            )
        headers = {"content-type": "application/json"} | ({"authorization": f"Bearer {token}"} if token else {})
        self._http, self._timeout = httpx.Client(base_url=url, headers=headers), timeout

    def call(self, tool: str, request: BaseModel, reply: type[R]) -> R:
        body = to_json(request.model_dump(exclude_unset=True))
        timeout = self._timeout + _longest_wait(request)
        try:
            response = self._http.post(f"/v1/{tool}", content=body, timeout=timeout)
        except httpx.HTTPError as error:
            cause = f"The service at {self._http.base_url.netloc.decode()} did not answer: {error}."
            raise Unavailable(cause, "Check that `wakeline run` or `serve` listens there.") from None
        try:
            if response.is_success:
                return reply.model_validate(from_json(response.content))
            refusal = ErrorReply.model_validate_json(response.content).error
        except ValueError:
            kind = Unavailable if response.is_server_error else WakelineError
            cause = f"The answer, with the status {response.status_code}, is not one of wakeline's."
            raise kind(cause, "Check the URL, and any proxy in front of the service.") from None
        kind = UsageError if response.is_client_error else Unavailable if response.status_code == 503 else WakelineError
        raise kind(refusal.message, " ".join(refusal.hints), code=refusal.code)

    def close(self) -> None:
        self._http.close()


def _longest_wait(request: BaseModel) -> float:
    """A write to a bank waits for its turn, and then to be searchable."""
    if isinstance(request, MessagesRequest):  # It takes two turns, and the LLM is asked between them.
        return 3 * request.timeout + LONGEST_CHAT_SECONDS
    if isinstance(request, AskRequest):
        return request.timeout
    if isinstance(request, BankRequest | FeedbackRequest):
        return 2 * request.timeout
    return float(vars(request)["timeout"] if vars(request).get("after") else 0)
