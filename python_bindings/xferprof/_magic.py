"""The cell magic %%xferprof."""

from __future__ import annotations

import argparse
import ast
import asyncio
import inspect
import shlex
from typing import Any

from ._recording import record


def _parse(line: str) -> argparse.Namespace:
    from IPython.core.magic_arguments import MagicArgumentParser

    parser = MagicArgumentParser(prog="%%xferprof")
    parser.add_argument("name", nargs="?", default="_xferprof")
    parser.add_argument("-o", "--output")
    for flag in ("--force", "--hash", "--keep-arguments", "--quiet"):
        parser.add_argument(flag, action="store_true")
    options = argparse.Namespace(**vars(parser.parse_args(shlex.split(line))))
    if not options.name.isidentifier():
        parser.error(f"{options.name!r} is no name for a variable; to keep a file, use -o {options.name}")
    return options


def _compile(shell: Any, cell: str) -> tuple[Any, Any]:
    """The cell's statements, and its last expression or None. Line 1 is the magic's own."""
    source = "\n" * (1 + len(cell) - len(cell.lstrip("\n"))) + shell.transform_cell(cell)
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


def _evaluate(code: Any, namespace: dict[str, Any]) -> Any:
    value = eval(code, namespace)
    # The kernel's loop is running, and can be entered again because PYNQ has applied nest_asyncio.
    return (
        asyncio.get_event_loop().run_until_complete(value) if code.co_flags & inspect.CO_COROUTINE else value
    )


def load_ipython_extension(shell: Any) -> None:
    """Called by `%load_ext xferprof`."""

    def xferprof(line: str, cell: str) -> Any:
        """Records the cell, and shows its report and timeline.

        %%xferprof [NAME] [-o TRACE] [--force] [--hash] [--keep-arguments] [--quiet]

        The trace is left in the variable NAME, or else in _xferprof, and with -o in a file.
        """
        from IPython.display import display

        options = _parse(line)
        statements, expression = _compile(shell, cell)
        recording = record(
            options.output, force=options.force, hash=options.hash, keep_arguments=options.keep_arguments
        )
        recording._namespaces.append(shell.user_ns)
        recording.start()
        try:
            _evaluate(statements, shell.user_ns)
            value = _evaluate(expression, shell.user_ns) if expression else None
            return None if cell.rstrip().endswith(";") else value
        except BaseException as error:
            recording.__exit__(type(error), error, error.__traceback__)
            raise
        finally:
            shell.user_ns[options.name] = recording.stop()
            if not options.quiet:
                display(recording.trace)

    shell.register_magic_function(xferprof, "cell")
