"""A report without its secrets. Every output is made from one."""

from __future__ import annotations

import os
from functools import cache

from ..model.report import Report
from ..model.texts import map_text, texts_of
from . import fields
from .secrets import Secrets


def without_secrets(report: Report) -> Report:
    secrets = Secrets(os.environ)
    texts = dict.fromkeys(
        text for field, text in texts_of(report) if field not in fields.OWN and field != "boot_options"
    )
    # One pass over everything finds most reports clean, and in the others learns the values to look for.
    everything = "\n\0\n".join([*texts, *report.host.boot_options.split(" ")])
    if secrets.removed_from(everything) == everything:
        return report
    removed_from = cache(secrets.removed_from)

    def clean(field: str, text: str) -> str:
        if field == "boot_options":  # One line, of which each option is a value by itself.
            return " ".join(map(removed_from, text.split(" ")))
        return text if field in fields.OWN else removed_from(text)

    return map_text(report, clean)
