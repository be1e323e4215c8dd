"""Writes output files whole or not at all, and never over something that syclcheck did not write."""

from __future__ import annotations

import itertools
import os
import platform
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress

import msgspec

from ..errors import BadInput
from ..processes.supervisor import Supervisor
from ..report.reading import REPORT_LIMIT


class OutputFile(msgspec.Struct, frozen=True):
    path: str
    supervisor: Supervisor  # Holds signals back while the file is half written.
    force: bool = False
    is_earlier_output: Callable[[bytes], bool] | None = None  # With none, no file is replaced.

    def check(self) -> None:
        """Refuses what `write` would, so that a mistake is known before the probe starts."""
        folder = os.path.dirname(os.path.realpath(self.path))
        while not os.path.exists(folder):
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
            raise BadInput(f"cannot write {self.path}: {folder} is not a folder that you may write in")
        if not os.path.exists(self.path):
            return
        if not os.path.isfile(self.path):
            raise BadInput(f"cannot write {self.path}: it is not a regular file")
        if not self.force and (reason := self._reason_to_keep()):
            raise BadInput(f"{self.path} {reason}, so it is left alone. Choose another name, or add --force.")

    def write(self, content: bytes) -> None:
        try:
            self._put(content, replacing=False)
        except FileExistsError:
            self.check()  # Again, because the program under test may have written it meanwhile.
            self._put(content, replacing=True)

    def write_under_a_free_name(self, content: bytes) -> str:
        stem, extension = os.path.splitext(self.path)
        path, numbers = self.path, itertools.count(2)
        while True:
            try:
                OutputFile(path, self.supervisor)._put(content, replacing=False)
                return path
            except FileExistsError:
                path = f"{stem}-{next(numbers)}{extension}"

    def _reason_to_keep(self) -> str | None:
        if not self.is_earlier_output:
            return "exists"
        facts = os.stat(self.path)
        if hasattr(os, "geteuid") and facts.st_uid != os.geteuid():
            return "belongs to another user"
        if not facts.st_mode & stat.S_IWUSR:
            return "is read-only"
        with open(self.path, "rb") as file:
            content = file.read(REPORT_LIMIT)
        # An empty file, as from mktemp, holds nothing to lose.
        if content and not self.is_earlier_output(content):
            return "was not written by syclcheck, or has been edited since"
        return None

    def _put(self, content: bytes, replacing: bool) -> None:
        target = os.path.realpath(self.path)
        draft = os.path.join(os.path.dirname(target), f".syclcheck-{os.urandom(6).hex()}")
        if not replacing and os.path.exists(target):
            raise FileExistsError
        with self.supervisor.uninterrupted:
            try:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                with open(draft, "xb") as file:
                    if replacing:
                        _copy_permissions(target, draft)
                    file.write(content)
                if not replacing:
                    open(target, "xb").close()  # Claims the name, or fails if another run has.
                os.replace(draft, target)
            except FileExistsError:
                raise
            except OSError as error:
                raise BadInput(f"cannot write {self.path}: {error.strerror}") from None
            finally:
                with suppress(OSError):
                    os.unlink(draft)


def with_host_name(path: str) -> str:
    return path.replace("{host}", platform.node().partition(".")[0])


def _copy_permissions(source: str, destination: str) -> None:
    facts = os.stat(source)
    with suppress(OSError, AttributeError):  # Only root can give a file away, and Windows has no chown.
        os.chown(destination, -1, facts.st_gid)
        os.chown(destination, facts.st_uid, -1)
    shutil.copystat(source, destination)  # With access control lists.
