# A 60 mm tube line for four filled PVCs, with one transducer before the breaker plate.
# Until its models are trained, the gateway publishes the measurements alone.
#
#   extruder-gateway simulate --profile pvc-tube-60 --steady-runs --out runs.csv
#   extruder-gateway train flow config/pvc-tube-60.yaml runs.csv
#   extruder-gateway simulate --profile pvc-tube-60 --scenario training --out run1.csv
#   extruder-gateway train pressure config/pvc-tube-60.yaml run1.csv
#   extruder-gateway simulate --profile pvc-tube-60
#   extruder-gateway run config/pvc-tube-60.yaml
#
# Paths are relative to this file.
server:
  endpoint: opc.tcp://127.0.0.1:4841   # HMIs connect here.
web:
  listen: 127.0.0.1:8080               # The operator page.
state_dir: state/pvc-tube-60

# The simulator's compounds, which are illustrative. Densities are in g/cm³, the melt's at 180 °C.
materials:
  PVC-A:
    density: {melt: 1.175, solid: 1.28}
    viscosity: {m0: 22000, n: 0.32, t0: 160, a1: 7, a2: 230}
    filler_percent: 8
  PVC-B:
    density: {melt: 1.230, solid: 1.34}
    viscosity: {m0: 13000, n: 0.37, t0: 160, a1: 7, a2: 230}
    filler_percent: 18
  PVC-C:
    density: {melt: 1.340, solid: 1.46}
    viscosity: {m0: 12000, n: 0.38, t0: 160, a1: 7, a2: 230}
    filler_percent: 32
  PVC-D:
    density: {melt: 1.221, solid: 1.33}
    viscosity: {m0: 27000, n: 0.31, t0: 160, a1: 7, a2: 230}
    filler_percent: 15

lines:
  pvc:
    plc:
      endpoint: opc.tcp://127.0.0.1:4840

    # `range` is the instrument's own. Only screw_speed is required.
    inputs:
      screw_speed:      {node: "nsu=urn:extruder-sim;s=Screw.Speed",      range: [0, 60]}
      motor_current:    {node: "nsu=urn:extruder-sim;s=Motor.Current",    range: [0, 120]}
      melt_temperature: {node: "nsu=urn:extruder-sim;s=Melt.Temperature", range: [0, 400]}
      outer_diameter:   {node: "nsu=urn:extruder-sim;s=Laser.Diameter",   range: [0, 30]}
      line_speed:       {node: "nsu=urn:extruder-sim;s=HaulOff.Speed",    range: [0, 40]}

    pressures:
      head: {node: "nsu=urn:extruder-sim;s=Pressure.Head", range: [0, 2000], alarm_high: 240}
    pressure_model: state/pvc-tube-60/pressure.json

    flow: {model: state/pvc-tube-60/flow.json, pressure: head, material: PVC-A}
    tube: {die_to_laser_m: 8}
