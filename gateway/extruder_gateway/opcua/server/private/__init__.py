"""Every reach into asyncua's private parts, which is why its version is pinned.

Each module subclasses one layer of its server: the listener, a connection, a session, a
subscription, the address space.
"""
