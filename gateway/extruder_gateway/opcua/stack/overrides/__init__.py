"""Our subclasses of asyncua's insides, which are why its version is pinned.

They are written so that mypy fails when asyncua renames a part. Each method that replaces one of
asyncua's has `@override`. Each attribute of asyncua's is set through a name of asyncua's own type,
since setting it on `self` would silently make a new one.
"""
