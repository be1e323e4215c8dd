"""A SYCL runtime that was found on disk. A plain class, because it is needed first of all; see fast_start.py."""

from __future__ import annotations

import os


class Install:
    def __init__(
        self,
        library: str,
        abi: int,
        *,
        prefix: str,
        origin: str,
        reason: str,
        active: bool,
        needs_activation: bool = False,
        untestable: str | None = None,
        linked: tuple[str, ...] = (),
    ) -> None:
        self.library = library
        self.folder = os.path.dirname(library)
        self.abi = abi
        self.prefix = prefix
        self.origin = origin  # As in Runtime.
        self.reason = reason  # Why it is the one to test.
        self.active = active
        self.needs_activation = needs_activation
        self.untestable = untestable  # Why syclcheck cannot drive it.
        self.linked = linked  # Libraries that its application loads along with it.

    @property
    def is_bundled(self) -> bool:
        """Whether this is what the `runtime` extra installed."""
        return self.origin == "bundled"

    def chosen_because(self, reason: str, needs_activation: bool = False) -> Install:
        return Install(
            self.library,
            self.abi,
            prefix=self.prefix,
            origin=self.origin,
            reason=reason,
            active=self.active,
            needs_activation=needs_activation,
            untestable=self.untestable,
            linked=self.linked,
        )
