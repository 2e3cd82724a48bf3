description: A stiffer polypropylene arrives unannounced.
duration_s: 1800
events:
  - {kind: material_change, at_s: 600, material: PP-stiff}
