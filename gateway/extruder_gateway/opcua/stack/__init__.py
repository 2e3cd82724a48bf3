"""What any OPC UA server or client needs and asyncua lacks. It knows nothing of extruders.

A server fills a `Namespace` with nodes, tags and events, and hands that to a `Listener`.
"""
