"""The command line. No heavy library is imported until a command runs."""

from argparse import Namespace
from collections.abc import Callable, Sequence

from knngui.cli import terminal
from knngui.cli.parser import COMMANDS, ParserExit, parse_command, parse_window_arguments
from knngui.errors import InputError

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130


def main(argv: Sequence[str], open_window: Callable[[str | None], int] | None = None) -> int:
    """Run the command that `argv` names, or else `open_window`, and return the exit status."""
    try:
        if argv and argv[0] in COMMANDS:
            arguments = parse_command(argv[0], argv[1:])
            with terminal.defer_warnings():
                _import_command(argv[0])(arguments)
            return 0
        source = parse_window_arguments(argv) if argv else None
        if open_window is None:
            raise InputError(f"A command is required: {', '.join(COMMANDS)}.")
        return open_window(source)
    except ParserExit, BrokenPipeError:
        return 0
    except InputError as error:
        terminal.write_stderr_line(f"knngui: {error}")
        return EXIT_BAD_INPUT
    except MemoryError:
        terminal.write_stderr_line("knngui: There is not enough memory for this.")
        return EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _import_command(name: str) -> Callable[[Namespace], None]:
    """Import only the module of the command `name`, and return its entry point."""
    match name:
        case "predict":
            from knngui.cli.commands.predict import run
        case "evaluate":
            from knngui.cli.commands.evaluate import run
        case "tune":
            from knngui.cli.commands.tune import run
        case "inspect":
            from knngui.cli.commands.inspect import run
        case "plot":
            from knngui.cli.commands.plot import run
        case _:
            from knngui.cli.commands.report import run
    return run
