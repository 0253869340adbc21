"""The `sktexture` command."""

import argparse
import warnings
from collections.abc import Sequence

from sktexture._version import __version__
from sktexture.cli import _extract, _search
from sktexture.cli._output import say

__all__ = ["main"]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="sktexture", description="Texture analysis of a folder of images."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    for name, module in {"search": _search, "extract": _extract}.items():
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    options = parser.parse_args(arguments)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"warning: {message}")
            options.run(options)
    except (ValueError, TypeError, OSError, ImportError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    return 0
