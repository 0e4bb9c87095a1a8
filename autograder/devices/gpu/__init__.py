"""A real GPU, through CuPy. We compile; CuPy only loads, launches, copies and times.

Only `card` and what imports it need CuPy, so only a process that uses the GPU imports them.
"""
