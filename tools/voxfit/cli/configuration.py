"""Options from the environment and from a TOML file, for the commands that run unattended."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, ArgumentCollection, Parameter
from cyclopts.config import Dict, Env

from voxfit_models.errors import UsageError

ConfigFile = Annotated[
    Path | None,
    Parameter(
        help='A TOML file of options, such as app-id = "shop". Any option may also be a variable, such as '
        "VOXFIT_APP_ID. The command line wins over a variable, and a variable over the file."
    ),
]

REPEATED = ("base",)
"""Options whose values are given one by one, and not with commas between."""

_commands: list[App] = []


def configurable(command: Callable[..., None]) -> App:
    """The command, which has a `config` parameter, with its missing options filled in."""
    _commands.append(app := App(config=fill_in, default_command=command))
    return app


def fill_in(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    Env("VOXFIT_", command=False, show=False)(app, commands, arguments)
    _from_file(app, commands, arguments)


def _from_file(app: App, commands: tuple[str, ...], arguments: ArgumentCollection) -> None:
    for token in arguments["--config"].tokens:
        importlib.import_module("voxfit.cli.kafka")  # build alone would not have loaded the others
        options = _read(Path(token.value))
        # One file may serve every command, so a key is a mistake only if no command knows it.
        known = {
            name for other in _commands for argument in other.assemble_argument_collection() for name in argument.names
        }
        if unknown := [name for name in options if f"--{name}" not in known]:
            raise UsageError(f"{token.value}: {unknown[0]!r} is not an option. Write options as in --help, without --.")
        Dict(options, use_commands_as_keys=False, allow_unknown=True, source=token.value)(app, commands, arguments)


def _read(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        options = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}") from None
    named = {name.lower().replace("_", "-"): value for name, value in options.items()}
    return {name: _as_typed(name, value) for name, value in named.items()}


def _as_typed(name: str, value: object) -> str | list[str]:
    if not isinstance(value, list):
        return str(value)
    return list(map(str, value)) if name in REPEATED else ",".join(map(str, value))
