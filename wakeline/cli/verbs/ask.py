"""`wakeline ask`"""

from contextlib import closing
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import hint, say, say_json


def ask(
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="In Korean or English.")],
    turns: Annotated[
        int | None, typer.Option(min=1, max=50, metavar="N", help="The most rounds of tool calls.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For the whole answer. By default 180.")
    ] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Also show the model's tool calls.")] = False,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Have the config's LLM answer from the index, with citations."""
    from wakeline.cli.terminal.progress import busy
    from wakeline.cli.terminal.results import show_results
    from wakeline.cli.workspace import Workspace, load_models
    from wakeline.domain.values import to_json
    from wakeline.serving.access import OWNER
    from wakeline.serving.asking import loop
    from wakeline.shapes.assisted import AskRequest
    from wakeline.shapes.parsing import parsed

    request = parsed(AskRequest, {"question": question, "turns": turns, "timeout": timeout})
    with closing(Workspace(config, index).service(model)) as service:
        load_models(service)
        with busy("Asking"):
            reply = loop.ask(service, request, OWNER)
    if as_json:
        say_json(reply.model_dump())
        return
    for step in reply.steps if steps else ():
        hint(f"{step.turn}. {step.tool} {to_json(step.arguments)} {step.error or ''}".rstrip())
    if reply.answer:
        say(reply.answer)
    if reply.citations:
        say("\nSources:")
    for citation in reply.citations:
        say(f"  {citation.id}  {citation.title or ''}".rstrip())
    show_results(reply.results or [])
    for text in reply.hints:
        hint(text)
