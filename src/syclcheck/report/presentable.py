"""The last step before a report is shown or saved, whichever command made it."""

from __future__ import annotations

from ..model.report import Report
from ..model.texts import map_text
from ..privacy.secret_free import without_secrets
from ..render.inert import printable


def presentable(report: Report) -> Report:
    return map_text(without_secrets(report), printable)
