"""The `syclcheck` command."""

from __future__ import annotations

import click

from .. import __version__
from .app import app
from .diff import diff
from .explain import explain
from .listing import list_devices
from .probe import probe
from .report import report


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=Group,
    commands=[probe, list_devices, report, explain, diff, app],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="syclcheck")
def syclcheck() -> None:
    """Tells whether SYCL devices work, why not, and what to do. Start with `syclcheck probe`."""
