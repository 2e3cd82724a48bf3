"""The process that the service starts for a report: an order comes in, and the file goes out."""

import os
import pickle
import sys
from contextlib import suppress

from extruder_gateway.control.report_process import REFUSED
from extruder_gateway.errors import UserError
from extruder_gateway.store.entries import StorageError
from extruder_gateway.training.production.report import from_history, render

# The systemd unit forbids even this.
with suppress(OSError):
    os.nice(10)
order = pickle.load(sys.stdin.buffer)
try:
    text, status = render(from_history(order), as_csv=order.as_csv), 0
except (UserError, StorageError) as error:
    text, status = str(error), REFUSED
sys.stdout.buffer.write(text.encode(errors="replace"))
sys.exit(status)
