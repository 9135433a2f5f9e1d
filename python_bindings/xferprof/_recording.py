"""Records this process, from now until the block ends."""

from __future__ import annotations

import contextlib
import functools
import inspect
import itertools
import os
import signal
import sys
import tempfile
import threading
import time
import weakref
from shutil import rmtree
from types import TracebackType
from typing import Any, Callable, Iterator, TypeVar, cast

from . import _core, _installation
from ._trace import PathLike, Trace

Function = TypeVar("Function", bound=Callable[..., Any])

_only_recording = threading.Lock()
_range_keys = itertools.count(1)


def _remove_if_ours(folder: str, owner_pid: int) -> None:
    if os.getpid() == owner_pid:
        rmtree(folder, ignore_errors=True)


def _exit_status(error: BaseException | None) -> int:
    """What a shell would see of a script that ended so."""
    if isinstance(error, SystemExit) and isinstance(error.code, (int, type(None))):
        return (error.code or 0) & 0xFF
    if isinstance(error, KeyboardInterrupt):
        return 128 + signal.SIGINT
    return 0 if error is None or isinstance(error, GeneratorExit) else 1


class Recording:
    """What `xferprof.record` returns. Use it in a `with` statement, or call `start` and `stop`."""

    def __init__(
        self,
        path: PathLike | None,
        force: bool,
        hash: bool,
        max_bytes: int | None,
        keep_arguments: bool = False,
        calibration: PathLike | None = None,
        samples: bool = True,
    ) -> None:
        self._path, self._force, self._hash, self._max_bytes = path, force, hash, max_bytes
        self._keep_arguments, self._samples = keep_arguments, samples
        self._calibration = os.path.abspath(calibration) if calibration else ""
        self._trace: Trace | None = None
        self._ending: contextlib.ExitStack | None = None
        self._namespaces: list[Any] = []  # in which buffers have their names, if not in the caller's
        self._pid = 0

    @property
    def trace(self) -> Trace:
        """The trace, once the recording has ended."""
        if self._trace is None:
            raise _core.Error("there is no trace yet: it is made when the recording ends")
        return self._trace

    def start(self) -> Recording:
        """Begins to record."""
        return self._start(sys._getframe(1))

    def _start(self, caller: Any) -> Recording:
        if not _only_recording.acquire(blocking=False):
            raise _core.Error(
                "this process is already being recorded, and recordings do not nest: use xferprof.range"
            )
        with contextlib.ExitStack() as ending:
            ending.callback(_only_recording.release)
            self._pid, self._trace = os.getpid(), None
            hooks = _installation.hooks()
            library = hooks.load(_installation.CAPTURE_LIBRARY)
            folder = None if self._path else tempfile.mkdtemp(prefix="xferprof-")
            path = os.fsencode(self._path or os.path.join(str(folder), "trace.db"))
            if folder:
                ending.callback(self._tie_to_trace, folder)
            earlier = hooks.earlier_objects()
            ending.enter_context(self._joined(path) if library.is_active() else self._own(path, library))
            ending.enter_context(
                hooks.attached(earlier, lambda: self._namespaces or [caller.f_globals, caller.f_locals])
            )
            self._ending = ending.pop_all()
        return self

    def _tie_to_trace(self, folder: str) -> None:
        weakref.finalize(self._trace or self, _remove_if_ours, folder, os.getpid())

    @contextlib.contextmanager
    def _own(self, path: bytes, library: Any) -> Iterator[None]:
        environment = _core.CaptureEnvironment(
            os.fsencode(_installation.CAPTURE_LIBRARY), os.fsencode(_installation.PYTHON_HOOKS)
        )
        command = [os.fsencode(word) for word in (sys.executable, *sys.argv)]
        recording = _core.Recording(
            path,
            self._force,
            self._hash,
            self._max_bytes or 0,
            self._keep_arguments,
            os.fsencode(self._calibration),
            self._samples,
            command,
        )
        if error := library.start(recording.journal):
            recording.discard()
            raise _core.Error(f"cannot record into {os.fsdecode(recording.journal)}: {os.strerror(error)}")
        # So that processes started meanwhile are recorded too.
        variables = environment.for_journal(recording.journal)
        before = {name: os.environb.get(name) for name in variables}
        os.environb.update(variables)
        try:
            yield
        finally:
            for name, value in before.items():
                os.environb.pop(name, None)
                os.environb.update({} if value is None else {name: value})
            library.stop()
            if os.getpid() == self._pid:
                recording.finish()
                self._trace = Trace(os.fsdecode(recording.path))

    @contextlib.contextmanager
    def _joined(self, path: bytes) -> Iterator[None]:
        """Under `xferprof run`, whose recording goes on. The trace is that one so far, narrowed to the block."""
        _core.check_output(path, self._force)
        path, journal, start_ns = os.path.abspath(path), os.environb[b"XFERPROF_JOURNAL"], time.monotonic_ns()
        try:
            with range("xferprof.record"):
                yield
        finally:
            if os.getpid() == self._pid:
                _core.snapshot(journal, path, self._force)
                zero_ns = int(
                    Trace(os.fsdecode(path))._rows(
                        "select value from trace_info where key = 'clock_zero_ns'"
                    )[1][0][0]
                )
                self._trace = Trace(
                    os.fsdecode(path), start=max(0, start_ns - zero_ns), calibration=self._calibration
                )

    def stop(self) -> Trace:
        """Ends the recording, and returns its trace."""
        self.__exit__(None, None, None)
        return self.trace

    def __enter__(self) -> Recording:
        return self._start(sys._getframe(1))

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        ending, self._ending = self._ending, None
        if ending is None:
            return
        with ending:
            if (status := _exit_status(error)) and (library := _active_library()):
                library.failed(status)


def record(
    path: PathLike | None = None,
    *,
    force: bool = False,
    hash: bool = False,
    max_bytes: int | None = None,
    keep_arguments: bool = False,
    calibration: PathLike | None = None,
    samples: bool = True,
) -> Recording:
    """Records this process, its threads and its children for the length of a `with` block.

    It works after PYNQ, pyxrt or PyOpenCL has been imported and used. Without a path the trace is temporary. `hash`
    finds data that is sent twice, and slows the host. At `max_bytes` of journal the recording stops.
    `keep_arguments` keeps each process's arguments in the trace; under `xferprof run`, its flag decides.
    `calibration` is a file of `xferprof calibrate`, which gives the device's costs. Without `samples` the host's stacks
    are not sampled.
    """
    return Recording(path, force, hash, max_bytes, keep_arguments, calibration, samples)


def _active_library() -> Any:
    """None unless something is recording, be it `record` or `xferprof run`."""
    return _installation.hooks().active_library()


class Region:
    """What `xferprof.range` returns."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._open: list[tuple[Any, int]] = []  # the library and the key

    def __enter__(self) -> None:
        library, key = _active_library(), 0
        if library is not None:
            # The regions of asyncio's tasks interleave on one thread, so each has a key in place of a nesting.
            key = next(_range_keys) if _is_own_task(sys._getframe(1)) else 0
            library.range_begin(key, self._name.encode(errors="backslashreplace"))
        self._open.append((library, key))

    def __exit__(self, *_: object) -> None:
        library, key = self._open.pop()
        if library is not None:
            library.range_end(key)

    def __call__(self, function: Function) -> Function:
        def plain(*arguments: Any, **options: Any) -> Any:
            with Region(self._name):
                return function(*arguments, **options)

        async def awaited(*arguments: Any, **options: Any) -> Any:
            with Region(self._name):
                return await function(*arguments, **options)

        return cast(
            Function, functools.wraps(function)(awaited if inspect.iscoroutinefunction(function) else plain)
        )


def range(name: str) -> Region:
    """Names a region of time, as a `with` block or a decorator. It does nothing unless something is recording."""
    return Region(name)


def _is_own_task(frame: Any) -> bool:
    """Whether it is a coroutine's. A notebook's plain cell runs within the kernel's task, and does not count."""
    return bool(frame.f_code.co_flags & inspect.CO_COROUTINE)


def name_buffer(buffer: object, name: str) -> None:
    """Names a buffer of PYNQ, pyxrt or PyOpenCL, in the place of its variable's name."""
    if _active_library() is not None and not _installation.hooks().name_buffer(buffer, name):
        raise TypeError(f"{type(buffer).__name__} is no buffer of PYNQ, pyxrt or PyOpenCL")


def pause() -> None:
    """Records none of this process's calls until `resume`."""
    if library := _active_library():
        library.set_paused(1)


def resume() -> None:
    """Ends a `pause`."""
    if library := _active_library():
        library.set_paused(0)
