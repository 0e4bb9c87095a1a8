"""ex17: count letters with atomics.

text has n bytes, one for each thread. Count its letters: counts[0] is for a and A, and so on up to
counts[25] for z and Z. Ignore every other byte. The counts start at zero.

Check your answer with: course grade ex17 --track numba
"""

from numba import cuda

LOWER_A, LOWER_Z = ord("a"), ord("z")
UPPER_A, UPPER_Z = ord("A"), ord("Z")


@cuda.jit
def count_letters(text, counts, n):
    # TODO: read this thread's byte, if it has one.

    # TODO: if it is a letter, find its bin, from 0 to 25.

    # TODO: add one to that bin, in a way that loses no other thread's update.
    pass
