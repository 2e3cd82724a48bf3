#!/bin/sh
# Remakes the demo's two models from simulated runs. Needs extruder-gateway on the PATH.
set -eu
demo=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A copy of the layout, so that the models here survive a failure and no report lands beside them.
mkdir -p "$work/config" "$work/models/demo"
cp "$demo/../../config/tube-line.yaml" "$work/config"
cd "$work"

for seed in 1 2 3 4 5; do
    extruder-gateway simulate --scenario training --seed "$seed" --out "simulated-$seed.csv"
done
extruder-gateway train pressure config/tube-line.yaml simulated-?.csv

extruder-gateway simulate --steady-runs --seed 1 --out simulated-runs.csv
extruder-gateway train flow config/tube-line.yaml simulated-runs.csv

cp models/demo/pressure.json models/demo/flow.json "$demo"
