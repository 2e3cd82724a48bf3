# A 45 mm extruder with three barrel transducers and one in the die, and no downstream line.
# Until its model is trained, the gateway publishes the measurements alone.
#
#   extruder-gateway simulate --profile extrudex-pp --scenario training --seed 1 --out run1.csv
#   extruder-gateway simulate --profile extrudex-pp --scenario training --seed 2 --out run2.csv
#   extruder-gateway train pressure config/extrudex-pp.yaml run1.csv run2.csv
#   extruder-gateway simulate --profile extrudex-pp
#   extruder-gateway run config/extrudex-pp.yaml
#
# Paths are relative to this file.
server:
  endpoint: opc.tcp://127.0.0.1:4841   # HMIs connect here.
web:
  listen: 127.0.0.1:8080               # The operator page.
state_dir: state/extrudex-pp

lines:
  extrudex:
    plc:
      endpoint: opc.tcp://127.0.0.1:4840

    # `range` is the instrument's own. Only screw_speed is required.
    inputs:
      screw_speed:      {node: "nsu=urn:extruder-sim;s=Screw.Speed",      range: [0, 200]}
      motor_current:    {node: "nsu=urn:extruder-sim;s=Motor.Current",    range: [0, 80]}
      mandrel_turns:    {node: "nsu=urn:extruder-sim;s=Mandrel.Turns",    range: [0, 10]}
      melt_temperature: {node: "nsu=urn:extruder-sim;s=Melt.Temperature", range: [0, 400]}

    # In bar. A clogging screen lowers a pressure marked `after_screen` and raises the others.
    pressures:
      p1: {node: "nsu=urn:extruder-sim;s=Pressure.P1", range: [0, 1400]}
      p2: {node: "nsu=urn:extruder-sim;s=Pressure.P2", range: [0, 1400]}
      p3: {node: "nsu=urn:extruder-sim;s=Pressure.P3", range: [0, 1400], alarm_high: 260}
      p4: {node: "nsu=urn:extruder-sim;s=Pressure.P4", range: [0, 500],  alarm_high: 220, after_screen: true}
    pressure_model: state/extrudex-pp/pressure.json
