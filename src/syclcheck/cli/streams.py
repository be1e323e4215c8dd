"""Standard output and error."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from ..errors import BadInput
from ..render.inert import for_ci_log, in_ascii, printable

if TYPE_CHECKING:
    from rich.console import RenderableType

PIPED_WIDTH = 100
READER_HAS_GONE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def write(text: str, to_stderr: bool = False, encoding: str | None = None) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    write_bytes(text.encode(encoding or stream.encoding, errors="replace"), to_stderr)


def write_bytes(content: bytes, to_stderr: bool = False) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    with _writing_to(stream):
        stream.buffer.write(content)
        stream.buffer.flush()


@contextmanager
def _writing_to(stream: TextIO) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in READER_HAS_GONE:
            name = "error" if stream is sys.stderr else "output"
            raise BadInput(f"cannot write to standard {name}: {error.strerror}") from None
        # The reader has seen enough. Files are still written, and the exit status is still the verdict.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def complain(text: str) -> None:
    """For standard error. If even that cannot be written, the exit status must do."""
    from ..privacy.secrets import Secrets

    with suppress(BadInput):
        say(printable("message", Secrets(os.environ).removed_from(text)) + "\n", to_stderr=True)


def say(text: str, to_stderr: bool = False) -> None:
    write(for_ci_log(text), to_stderr)


def say_lines(lines: Iterable[str], to_stderr: bool = False) -> None:
    say("".join(f"{printable('line', line)}\n" for line in lines), to_stderr)


def say_bytes(document: str) -> None:
    """JSON and XML are UTF-8 in every locale. PowerShell recodes a program's output, which only ASCII survives."""
    if sys.platform == "win32":
        document = in_ascii(document)
    write(for_ci_log(document), encoding="utf-8")


def drawn(draw: Callable[[int], Iterable[RenderableType]], for_stdout: bool = True) -> str:
    from rich.console import Console, detect_legacy_windows

    fits_screen = for_stdout and (sys.stdout.isatty() or "COLUMNS" in os.environ)
    # Windows' older console would show the codes for colours as text.
    has_colours = for_stdout and not (detect_legacy_windows() and sys.stdout.isatty())
    width = None if fits_screen else PIPED_WIDTH
    console = Console(width=width, color_system="auto" if has_colours else None, legacy_windows=False)
    with _writing_to(sys.stdout), console.capture() as capture:  # rich flushes the stream even so.
        for part in draw(console.width):
            console.print(part, crop=False, soft_wrap=getattr(part, "no_wrap", False) or False)
    text = "".join(f"{line.rstrip()}\n" for line in capture.get().rstrip().split("\n"))
    return text.replace("\n\n\n", "\n\n")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda doing: None
        return
    from rich.console import Console

    with Console(stderr=True).status("starting", spinner="line") as status:
        status.console.show_cursor()  # A signal ends the process with no chance to bring it back.
        yield status.update
