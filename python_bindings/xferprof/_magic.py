"""The magics %xferprof and %%xferprof."""

from __future__ import annotations

import argparse
import ast
import asyncio
import inspect
import re
import shlex
from typing import Any

from ._cell_files import Cell
from ._core import Error
from ._recording import record
from ._trace import Trace

_FLAGS = ("--force", "--hash", "--keep-arguments", "--quiet")
# What stands before the statement of a line magic.
_LEADING_OPTIONS = re.compile(
    r"""\s*(?:(?:(?:-o|--output|--calibration)[\s=]+(?:"[^"]*"|'[^']*'|\S+)|--[a-z-]+)(?:\s+|$))*"""
)
_USAGE = (
    "%xferprof [OPTIONS] STATEMENT, or %%xferprof [NAME] [OPTIONS] above a cell; %xferprof? lists the options"
)

# IPython shows this in place of a traceback. Such an error is about what the user asked for, and says all there is to say.
Error._render_traceback_ = lambda error: [f"xferprof.Error: {error}"]  # type: ignore[attr-defined]


def _parse(line: str) -> argparse.Namespace:
    from IPython.core.magic_arguments import MagicArgumentParser

    parser = MagicArgumentParser(prog="%%xferprof")
    parser.add_argument("name", nargs="?", default="_xferprof")
    parser.add_argument("-o", "--output")
    parser.add_argument("--calibration")
    for flag in _FLAGS:
        parser.add_argument(flag, action="store_true")
    try:
        options, unknown = parser.parse_known_args(shlex.split(line, comments=True))
    except ValueError as error:
        parser.error(f"{str(error).lower()} in: {line}")
    if unknown:
        parser.error(f"{unknown[0]} is not understood. Use {_USAGE}")
    if not options.name.isidentifier():
        parser.error(f"{options.name!r} is no name for a variable; to keep a file, use -o {options.name}")
    return argparse.Namespace(**vars(options))


def _compile(shell: Any, cell: str, lines_above: int) -> tuple[Any, Any]:
    """The cell's statements, and its last expression or None."""
    source = "\n" * (lines_above + len(cell) - len(cell.lstrip("\n"))) + shell.transform_cell(cell)
    running = getattr(shell.displayhook, "exec_result", None)
    name = shell.compile.cache(
        source, getattr(running, "execution_count", None) or shell.execution_count, raw_code=source
    )
    tree = shell.transform_ast(ast.parse(source, name))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    return compile(tree, name, "exec", flags, True), last and compile(
        ast.Expression(last.value), name, "eval", flags, True
    )


def _evaluate(code: Any, namespace: dict[str, Any], variables: dict[str, Any]) -> Any:
    __tracebackhide__ = True  # IPython leaves such frames out of a traceback
    value = eval(code, namespace, variables)
    # The kernel's loop is running, and can be entered again because PYNQ has applied nest_asyncio.
    return (
        asyncio.get_event_loop().run_until_complete(value) if code.co_flags & inspect.CO_COROUTINE else value
    )


def _running_cell(shell: Any) -> Any:
    return getattr(getattr(shell.displayhook, "exec_result", None), "info", None)


def _line_of_magic(shell: Any, line: str) -> int:
    """Counted from 0 in its cell."""
    lines = (getattr(_running_cell(shell), "raw_cell", None) or "").splitlines()
    return next((number for number, text in enumerate(lines) if "%xferprof" in text and line in text), 0)


def _record(
    shell: Any, options: argparse.Namespace, source: str, lines_above: int, variables: dict[str, Any]
) -> Any:
    __tracebackhide__ = True
    from IPython.core.error import UsageError
    from IPython.display import display

    try:
        statements, expression = _compile(shell, source, lines_above)
    except SyntaxError as error:
        raise UsageError(f"line {error.lineno}: {error.msg}") from None
    cell = Cell(getattr(_running_cell(shell), "cell_id", None), source)
    replaces = options.force or (options.output is not None and cell.wrote(options.output))
    recording = record(
        options.output,
        force=replaces,
        hash=options.hash,
        keep_arguments=options.keep_arguments,
        calibration=options.calibration,
    )
    recording._namespaces = [shell.user_ns, variables]
    recording.start()
    try:
        _evaluate(statements, shell.user_ns, variables)
        value = _evaluate(expression, shell.user_ns, variables) if expression else None
        # A cell that ends in the name of its trace would show the last one, below the new.
        is_stale = isinstance(value, Trace) and value is shell.user_ns.get(options.name)
        return None if is_stale or source.rstrip().endswith(";") else value
    except BaseException as error:
        recording.__exit__(type(error), error, error.__traceback__)
        raise
    finally:
        shell.user_ns[options.name] = recording.stop()
        if options.output is not None:
            cell.claim(recording.trace.path)
        if not options.quiet:
            display(recording.trace)


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext xferprof`."""
    from IPython.core.error import UsageError
    from IPython.core.magic import needs_local_scope, no_var_expand

    def xferprof(line: str, cell: str | None = None, local_ns: dict[str, Any] | None = None) -> Any:
        """Records a statement or a cell, and shows its report and timeline.

        %xferprof [OPTIONS] STATEMENT
        %%xferprof [NAME] [OPTIONS]

        The trace is left in the variable NAME, or else in _xferprof.

        -o TRACE          also keeps it in this file. Running the cell again replaces it
        --calibration F   takes the device's costs from this file of `xferprof calibrate`
        --force           replaces any other trace of that name
        --hash            finds data that is sent twice, and slows the host
        --keep-arguments  keeps each process's arguments in the trace
        --quiet           shows nothing
        """
        __tracebackhide__ = True
        if cell is not None:
            return _record(shell, _parse(shell.var_expand(line)), cell, 1, shell.user_ns)
        leading = _LEADING_OPTIONS.match(line)
        start = leading.end() if leading else 0
        options = _parse(shell.var_expand(line[:start]))
        if not line[start:].strip():
            raise UsageError(f"there is nothing to record. Use {_USAGE}")
        variables = shell.user_ns if local_ns is None else local_ns
        return _record(shell, options, line[start:], _line_of_magic(shell, line), variables)

    # Only the options are expanded: a statement's braces are Python's.
    shell.register_magic_function(no_var_expand(needs_local_scope(xferprof)), "line_cell")
