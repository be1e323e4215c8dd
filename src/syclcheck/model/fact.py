"""The base of everything that syclcheck records."""

import msgspec


class Fact(msgspec.Struct, frozen=True, kw_only=True):
    """Immutable, and saved and read as JSON."""
