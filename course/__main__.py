import sys

# `python -m` searches the working folder first, where a student may have a random.py.
if not sys.flags.safe_path:
    del sys.path[0]

from course._cli import main

main()
