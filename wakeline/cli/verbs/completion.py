"""`wakeline completion`"""

from typing import Annotated, Literal

import typer

from wakeline.cli.terminal.output import say

VARIABLE = "_WAKELINE_COMPLETE"
"""The script sets it when it asks the program for completions."""


def completion(shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL")]) -> None:
    """Print a script that completes commands and names.

    \b
    In ~/.bashrc:                  eval "$(wakeline completion bash)"
    In ~/.zshrc, after compinit:   eval "$(wakeline completion zsh)"
    In ~/.config/fish/config.fish: wakeline completion fish | source
    """
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    say(get_completion_script(prog_name="wakeline", complete_var=VARIABLE, shell=shell))
