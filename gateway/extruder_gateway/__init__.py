"""An OPC UA edge gateway with virtual sensors for single-screw extrusion lines."""
