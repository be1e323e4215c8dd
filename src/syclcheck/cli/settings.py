"""What `probe` is asked to do: [tool.syclcheck], overridden by the command line."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import msgspec

from ..checks import order
from ..errors import BadInput, suggestion
from ..model.comma_lists import split_at_commas
from . import settings_file
from .options import DEFAULT_TIMEOUT, LONGEST_TIMEOUT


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
    file: str | None = None  # Where the settings were read.

    def overridden_by(self, **given: Any) -> Settings:
        """--ignore and --expect add to the file's lists, and --select overrides its `ignore`."""
        ignored = [check for check in self.ignore if check not in given.get("select", ())]
        expected = () if given.get("assume_gpus") else self.expect  # A replay looks at no device.
        added = {"ignore": (*ignored, *given.get("ignore", ())), "expect": (*expected, *given.get("expect", ()))}
        return msgspec.structs.replace(
            self, **{name: value for name, value in (given | added).items() if value or name in added}
        )


def load(named: str | None) -> Settings:
    file = settings_file.named(named) if named else settings_file.nearest()
    if not file:
        return Settings()
    settings = _validated(file.table, f"[tool.syclcheck] in {file.path}")
    return msgspec.structs.replace(settings, file=str(file.path.absolute()))


def _validated(table: dict[str, Any], where: str) -> Settings:
    for key in table:
        if key not in settings_file.KEYS:
            hint = suggestion(key, settings_file.KEYS) or f" Keys: {', '.join(settings_file.KEYS)}"
            raise BadInput(f"{where}: unknown key '{key}'.{hint}")
    if isinstance(table.get("fail-on"), str):
        table = table | {"fail-on": table["fail-on"].lower()}
    try:
        settings = msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise BadInput(f"{where}: {error}") from None
    settings = msgspec.structs.replace(
        settings,
        select=split_at_commas(settings.select, f"{where}: select"),
        ignore=split_at_commas(settings.ignore, f"{where}: ignore"),
        expect=split_at_commas(settings.expect, f"{where}: expect"),
    )
    order.named([*settings.ignore, *settings.waive], where)
    if risky := [check.id for check in order.named(settings.select, where) if check.opt_in]:
        raise BadInput(f"{where}: {risky[0]} can reset a GPU, so only the command line can select it")
    if unexplained := [check for check, reason in settings.waive.items() if not reason.strip()]:
        raise BadInput(f"{where}: the waiver of {unexplained[0]} needs a reason")
    return settings
