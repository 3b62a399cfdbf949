"""Mistakes in a command's arguments, worded to end with what to type."""

from typing import Any

_TAKES_TEXT = ("search", "ask")


def explained(error: Any) -> str:
    """Typer keeps the classes of these errors to itself."""
    message, ctx = error.format_message(), getattr(error, "ctx", None)
    if ctx is None:
        return f"Error: {message}\nRun `wakeline COMMAND --help` for the options."
    if message == ctx.get_help():  # It was given no command.
        return str(message)
    if ctx.info_name in _TAKES_TEXT and "extra argument" in message:
        return f'Error: {message}\nPut the words in quotes: `{ctx.command_path} "several words"`.'
    listed = "options" if ctx.parent else "commands"
    return f"Error: {' '.join(message.split())}\n{ctx.get_usage()}\nRun `{ctx.command_path} --help` for the {listed}."
