"""What `probe` is asked to do: [tool.syclcheck], overridden by the command line."""

from __future__ import annotations

import json
import os
from typing import Annotated, Any, Literal

import msgspec

from .. import checks
from ..errors import BadInput, suggestion
from .options import DEFAULT_TIMEOUT, LONGEST_TIMEOUT

# The others are left to the command line: a checked-out project must not choose what is loaded, or risk a GPU reset.
FILE_KEYS = ("select", "ignore", "expect", "fail-on", "timeout", "waive")


class Settings(msgspec.Struct, frozen=True, rename="kebab"):
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    expect: tuple[str, ...] = ()
    fail_on: Literal["fail", "warn", "never"] = "fail"
    timeout: Annotated[float, msgspec.Meta(gt=0, le=LONGEST_TIMEOUT)] = DEFAULT_TIMEOUT
    waive: dict[str, str] = {}
    runtimes: tuple[str, ...] = ()
    assume_gpus: tuple[str, ...] = ()
    peer_copy: bool = False
    compile_too: bool = False

    def overridden_by(self, **given: Any) -> Settings:
        """--ignore and --expect add to the file's lists, and --select overrides its `ignore`."""
        ignored = [check for check in self.ignore if check not in given.get("select", ())]
        expected = () if given.get("assume_gpus") else self.expect  # A replay looks at no device.
        added = {"ignore": (*ignored, *given.get("ignore", ())), "expect": (*expected, *given.get("expect", ()))}
        return msgspec.structs.replace(
            self, **{name: value for name, value in (given | added).items() if value or name in added}
        )


def load(named: str | None) -> Settings:
    path = named or _nearest_project_file()
    if not path:
        return Settings()
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    text = content.decode(json.detect_encoding(content), errors="replace")
    if not named and "syclcheck" not in text:
        return Settings()
    import tomli

    try:
        tools = tomli.loads(text).get("tool")
    except tomli.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    table = tools.get("syclcheck") if isinstance(tools, dict) else None
    if table is None and named:
        raise BadInput(f"{path} has no [tool.syclcheck] table")
    return _validated(table or {}, f"[tool.syclcheck] in {path}")


def _validated(table: Any, where: str) -> Settings:
    for key in table if isinstance(table, dict) else ():
        if key not in FILE_KEYS:
            raise BadInput(
                f"{where}: unknown key '{key}'.{suggestion(key, FILE_KEYS) or ' Keys: ' + ', '.join(FILE_KEYS)}"
            )
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise BadInput(f"{where}: {error}") from None
    checks.named([*settings.ignore, *settings.waive], where)
    if risky := [check.id for check in checks.named(settings.select, where) if check.opt_in]:
        raise BadInput(f"{where}: {risky[0]} can reset a GPU, so only the command line can select it")
    if unexplained := [check for check, reason in settings.waive.items() if not reason.strip()]:
        raise BadInput(f"{where}: the waiver of {unexplained[0]} needs a reason")
    return settings


def _nearest_project_file() -> str | None:
    folder = os.path.abspath(os.curdir)
    while not os.path.isfile(path := os.path.join(folder, "pyproject.toml")):
        if os.path.exists(os.path.join(folder, ".git")) or folder == (folder := os.path.dirname(folder)):
            return None
    return path
