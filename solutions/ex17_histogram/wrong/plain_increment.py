# Expect global-race: += is a read and then a write, and updates get lost between them.

from numba import cuda

LOWER_A, LOWER_Z = ord("a"), ord("z")
UPPER_A, UPPER_Z = ord("A"), ord("Z")


@cuda.jit
def count_letters(text, counts, n):
    i = cuda.grid(1)
    if i >= n:
        return

    letter = text[i]
    if UPPER_A <= letter <= UPPER_Z:
        letter += LOWER_A - UPPER_A
    if LOWER_A <= letter <= LOWER_Z:
        counts[letter - LOWER_A] += 1
