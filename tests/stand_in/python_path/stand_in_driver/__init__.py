"""The stand-in driver's Python side, which runs in the process that uses CuPy."""
