"""The fallback on five real runs of a 45 mm extruder, published by the Recyplast project.

python -m benchmarks.real_line FOLDER    (the folder with line.yaml and the five CSV files)
"""

import sys
from pathlib import Path

import numpy as np

from testbed.real_line import (
    RealLine,
    gain,
    show,
)


def main(folder):
    line = RealLine(folder)
    papers = [line.paper_rmse(seed) for seed in range(3)]
    print("The paper's network, three seeds:", *(paper.round(2) for paper in papers))
    for title, trained in (("Trained", True), ("No model", False)):
        errors = line.blind_errors(trained=trained)
        show(f"{title}, blank for 30 of every 36 minutes", errors)
        print("  gain", *(f"{gain(paper, errors):.2f}" for paper in papers))
    show("No model and no other transducer", {"melt": line.errors_alone("melt")})
    show("Blank from the first row", line.blind_errors(lambda run: np.ones_like(run.producing)))
    print("\nReadings in production, replaced, doubted")
    for name in line.runs:
        print(f"  {name:36}", *line.verdicts(name, line.replayed(name)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
