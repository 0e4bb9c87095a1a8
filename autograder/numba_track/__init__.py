"""The Numba track: answers written in Python with `@cuda.jit`.

Numba, in its simulator mode, supplies the types and the host's side. The kernel's side is ours:
each CUDA thread is a greenlet, scheduled by seed, and its arrays record a trace for the same checks
that judge CUDA C. `process` is the child that does this, and `compiling` builds cubins.

Importing this package imports neither Numba nor an answer.
"""
