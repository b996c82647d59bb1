"""The `eccr` command. Each module here adds its commands to `app`, and imports heavy things only inside them."""

import errno
import gc
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from eccr.cli.loading import loading
from eccr.errors import EccrError

_YOUNG_OBJECTS = 100_000  # between searches for cycles. At the usual 700, those take a fifth of the imports' time.
_FULL_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> None:
    """Run the command line. Whatever the user can mend ends in one message and a non-zero exit."""
    # Read as torch loads. Threads that spin while they wait make training many times slower on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")  # likewise: NumPy's spin for 2**18 cycles, not 2**28
    gc.set_threshold(_YOUNG_OBJECTS)
    received = _catch_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            _run()
        finally:
            gc.freeze()  # or Python searches all that the libraries hold for cycles as it exits
            sys.stdout.flush()
    except BaseException as error:
        # Native libraries wrap Ctrl-C in errors of their own. A command that ends cleanly on it is left alone.
        if received and not (isinstance(error, SystemExit) and not error.code):
            _fail("Interrupted.", 128 + received[0])
        if isinstance(error, EccrError):
            _fail(f"Error: {error}")
        if isinstance(error, MemoryError):
            _fail("Error: there is not enough memory.")
        if isinstance(error, BrokenPipeError):
            _fail(None)  # the reader, such as `head`, has all that it wants
        if full := [cause for cause in map(os.strerror, _FULL_DISK) if cause in str(error)]:  # in any library's error
            _fail(f"Error: the output or a temporary file could not be written: {full[0]}. TMPDIR moves the latter.")
        if isinstance(error, OSError):
            _fail(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        raise


def _catch_signals() -> list[int]:
    """Make a kill or a closed terminal unwind like Ctrl-C, so that temporary files go. Returns the signals seen."""
    received: list[int] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        received.append(number)
        logging.disable()  # some libraries log an interruption with its traceback
        raise KeyboardInterrupt

    def terminate(number: int, frame: FrameType | None) -> None:
        if not received:  # they often come twice, and the second must not cut the cleaning short
            received.append(number)
            signal.raise_signal(signal.SIGINT)  # which Spark and uvicorn take over, to stop their own work

    signal.signal(signal.SIGINT, interrupt)
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
            signal.signal(number, terminate)
    return received


def _run() -> None:
    with loading():
        from eccr.cli.app import app
        from eccr.cli.output import progress_bars

        for module in pkgutil.iter_modules(__path__):
            importlib.import_module(f"{__name__}.{module.name}")
    with progress_bars():
        app(prog_name="eccr")


def _fail(message: str | None, code: int = 1) -> NoReturn:
    from eccr.cli.output import plain

    if message:
        with suppress(OSError):  # the terminal may be gone
            print("\n".join(map(plain, message.split("\n"))), file=sys.stderr)
    with suppress(OSError):
        sys.stdout.close()  # or Python tries a broken output once more as it exits, and complains
    sys.exit(code)
