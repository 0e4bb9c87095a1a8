import numpy as np


def launch(vector_add, a, b, c, n):
    threads = 256
    blocks = (n + threads - 1) // threads  # rounds up, so that the last few elements get a block
    vector_add((blocks,), (threads,), (a, b, c, np.int32(n)))
