"""Runs inside the sandbox: prints what the real runtime makes of each selector in a JSON file."""

import json
import sys
from pathlib import Path

from syclcheck.collect import launch
from syclcheck.collect.bench import Bench
from syclcheck.collect.listing import enumerate_devices
from syclcheck.host import runtimes
from syclcheck.processes.supervisor import SUPERVISOR

answers = []
for value in json.loads(Path(sys.argv[1]).read_text()):
    listing = enumerate_devices(
        Bench(None, 30, lambda doing: None),
        launch.for_runtime(runtimes.choose(())[0]).changed({"ONEAPI_DEVICE_SELECTOR": value}),
    )
    listing.worker.close()
    answers.append(
        [f"{device.backend}:{device.driver_position[1]}" for device in listing.devices] if listing.ok else None
    )
SUPERVISOR.close()
print(json.dumps(answers))
