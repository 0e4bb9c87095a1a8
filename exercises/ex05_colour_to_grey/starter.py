"""ex05: turn a colour image grey.

rgb holds height rows of width pixels, each as three bytes: red, green, blue. grey holds the same
pixels as one byte each. A pixel's grey is 299 red + 587 green + 114 blue, divided by 1000 and
rounded down.

The launch has blocks of 16 by 16 threads, with x running along a row, and a thread for each pixel.
Neither side of the image need be a multiple of 16.

Check your answer with: course grade ex05 --track numba
"""

from numba import cuda


@cuda.jit
def to_grey(rgb, grey, width, height):
    # TODO: find this thread's column and row.

    # TODO: if that pixel exists, read its three bytes and store its grey.
    pass
