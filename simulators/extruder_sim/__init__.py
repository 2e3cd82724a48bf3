"""A simulated single-screw extrusion line: true process, instruments and sensor faults."""
