"""Runs inside the sandbox: `recorder.py FILE COMMAND...` is syclcheck, but saves to FILE the facts that it judged."""

import sys
from pathlib import Path

import msgspec

from syclcheck import pipeline
from syclcheck.__main__ import main

destination, conclude = Path(sys.argv.pop(1)), pipeline.conclude


def save_and_conclude(observed):
    destination.write_bytes(msgspec.json.encode(observed))
    return conclude(observed)


pipeline.conclude = save_and_conclude
main()
