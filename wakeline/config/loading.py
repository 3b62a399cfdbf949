"""Reading wakeline.toml, with errors that name the key and never repeat its value."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from wakeline.config.sections import Config
from wakeline.domain.errors import UsageError

DEFAULT_PATH = Path("wakeline.toml")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_DEEPEST = 30
_CORRECT = "Correct the file, and test it with `wakeline check`."
_LARGE_NUMBER = "a whole number is too large."


def load_config(path: Path | None) -> Config:
    """The config at `path`; without one, wakeline.toml if it is there."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.", "Check the path given to --config.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8.", "Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", _CORRECT) from None
    except ValueError:
        raise UsageError(f"{path} is not valid TOML: {_LARGE_NUMBER}", _CORRECT) from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply.", _CORRECT) from None
    for key, value in data.items():
        _check(value, f"{path}: {key}")
    # Templates and filter values are the user's own text, where `${price}` means a dollar sign.
    data |= {key: _expanded(value, f"{path}: {key}") for key, value in data.items() if key not in ("tables", "tokens")}
    for name, token in data["tokens"].items() if isinstance(data.get("tokens"), dict) else ():
        if isinstance(token, dict) and "secret" in token:
            token["secret"] = _expanded(token["secret"], f"{path}: tokens.{name}.secret")
    if isinstance(data.get("index"), str):
        data["index"] = str(path.parent / _from_home(data["index"], f"{path}: index"))
    for name, source in data["sources"].items() if isinstance(data.get("sources"), dict) else ():
        if isinstance(source, dict) and isinstance(source.get("url"), str):
            source["url"] = _beside(path.parent, source["url"], f"{path}: sources.{name}.url")
    try:
        return Config.model_validate(data)
    except ValidationError as error:
        raise UsageError("\n".join(f"{path}: {_described(fault)}" for fault in error.errors()), _CORRECT) from None


def _check(value: Any, where: str, depth: int = 0) -> None:
    """What TOML's parser lets through, and later steps could not bear."""
    if depth > _DEEPEST:
        raise UsageError(f"{where} is nested too deeply.", _CORRECT)
    if type(value) is int and value.bit_length() > 1024:
        raise UsageError(f"{where}: {_LARGE_NUMBER}", _CORRECT)
    if isinstance(value, str) and "\0" in value:
        raise UsageError(f"{where} holds the character U+0000.", "Remove it.")
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check(item, f"{where}.{key}", depth + 1)


def _from_home(text: str, where: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise UsageError(
            f"{where} begins with a ~ that names no user's home.", "Write ~/PATH, or a whole path."
        ) from None


def _beside(folder: Path, url: str, where: str) -> str:
    """A relative file or folder is the one beside the config, wherever the command is run."""
    if url and "://" not in url:
        return str(folder / _from_home(url, where))
    file = url.removeprefix("sqlite:///")
    # Unlike Path's, these tests do not fail on a name that is too long.
    if file in (url, "") or (os.path.isfile(Path("/", file)) and not os.path.exists(folder / file)):  # noqa: PTH110, PTH113
        return url
    return f"sqlite:///{folder / file}"


def _expanded(value: Any, where: str) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item, f"{where}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, f"{where}.{at}") for at, item in enumerate(value)]
    if not isinstance(value, str):
        return value
    for name in _VARIABLE.findall(value):
        if name not in os.environ:
            raise UsageError(f"{where} uses ${{{name}}}, which is not set.", f"Export {name} and try again.")
    return _VARIABLE.sub(lambda found: os.environ[found[1]], value)


def _described(fault: ErrorDetails) -> str:
    key = ".".join(str(part) for part in fault["loc"] if part != "[key]")
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if fault["type"] == "missing":
        message = "is required"
    elif fault["type"] in ("model_type", "dict_type"):
        message = f"should be a table, such as [{key}]"
    return f"{key}: {message}" if key else message
