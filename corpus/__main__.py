"""`python -m corpus [COMMAND]`. Each module of `corpus.commands` is one command."""

import argparse
import pkgutil
import sys
from importlib import import_module

from corpus import commands, processes
from grammar.errors import CbhError

DEFAULT = "crates"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m corpus", epilog=f"The default command is `{DEFAULT}`.")
    subparsers = parser.add_subparsers(required=True)
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    for name in names:
        module = import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    named = bool(argv) and argv[0] in (*names, "-h", "--help")
    arguments = parser.parse_args(argv if named else [DEFAULT, *argv])
    try:
        return int(arguments.run(arguments))
    except CbhError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        processes.interrupted.set()
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
