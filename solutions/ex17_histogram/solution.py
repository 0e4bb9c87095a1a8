from numba import cuda

LOWER_A, LOWER_Z = ord("a"), ord("z")
UPPER_A, UPPER_Z = ord("A"), ord("Z")


@cuda.jit
def count_letters(text, counts, n):
    i = cuda.grid(1)
    if i >= n:
        return

    letter = text[i]
    # Fold the capitals onto the small letters, so that one atomic serves the whole warp.
    if UPPER_A <= letter <= UPPER_Z:
        letter += LOWER_A - UPPER_A
    if LOWER_A <= letter <= LOWER_Z:
        # Any thread of any block may want this bin at the same moment.
        cuda.atomic.add(counts, letter - LOWER_A, 1)
