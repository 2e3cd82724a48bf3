"""A simulated single-screw extrusion line."""
