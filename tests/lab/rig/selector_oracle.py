"""Runs inside the sandbox: prints what the real runtime makes of each selector in a JSON file."""

import json
import sys
from pathlib import Path

from syclcheck.collect.listing import enumerate_devices
from syclcheck.collect.pool import WorkerPool
from syclcheck.collect.runner import Runner
from syclcheck.system import this_system

system = this_system()
runner = Runner(WorkerPool(system), timeout=30, progress=lambda doing: None)
spec = system.worker_spec(system.installs_to_test(())[0])
answers = []
for value in json.loads(Path(sys.argv[1]).read_text()):
    found = enumerate_devices(runner, spec.with_variables({"ONEAPI_DEVICE_SELECTOR": value}))
    found.worker.close()
    picked = [f"{device.backend}:{device.driver_position[1]}" for device in found.devices]
    answers.append(picked if found.listing.ok else None)
system.supervisor.close()
print(json.dumps(answers))
