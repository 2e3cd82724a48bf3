"""Our optimiser on NIST's lower-difficulty nonlinear regression problems, from both starts.

python -m benchmarks.nist FOLDER, where FOLDER holds NIST's StRD .dat files.
"""

import sys
from pathlib import Path

from testbed.nist import CURVES, correct_digits

if __name__ == "__main__":
    print("problem   start  digits of parameters  of the sum of squares")
    for problem in CURVES:
        for index in (0, 1):
            parameters, cost = correct_digits(Path(sys.argv[1]), problem, index)
            print(f"{problem:9} {index + 1:5} {parameters:21.1f} {cost:22.1f}")
