"""The `syclcheck` command."""

from __future__ import annotations

from typing import Any

import click

from .. import __version__
from ..errors import BadInput
from .app import app
from .diff import diff
from .explain import explain
from .listing import list_devices
from .probe import probe
from .report import report


class Refusal(click.ClickException):
    exit_code = 2


class Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BadInput, OSError) as error:
            from ..render.inert import for_ci_log, printable

            raise Refusal(for_ci_log(printable("summary", str(error)))) from None
        except KeyboardInterrupt:
            raise SystemExit(130) from None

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
