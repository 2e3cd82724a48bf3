"""The fallback with no model on two real machines that have one transducer each.

python -m benchmarks.one_transducer FOLDER    (the folder with line.yaml and the two CSV files)

The data is from Liveline Technologies' public multi-stage continuous-flow process.
"""

import sys
from pathlib import Path

from testbed.one_transducer import Machine
from testbed.real_line import show

if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).glob("*.csv")):
        machine = Machine(path)
        show(path.name, {"head": machine.blind_errors()})
        print("  With nothing blanked: {:.2%} doubted, alarms {}".format(*machine.unblanked()))
