"""ex06: blur an image.

image and blurred each hold height rows of width one-byte pixels. Set each pixel of blurred to the
average, rounded down, of the pixels of image that lie at most radius rows and at most radius
columns from it. Near an edge, average only the pixels that exist.

The launch has blocks of 16 by 16 threads, with x running along a row, and a thread for each pixel.

Check your answer with: course grade ex06 --track numba
"""

from numba import cuda


@cuda.jit
def blur(image, blurred, width, height, radius):
    # TODO: find this thread's column and row, and check that the pixel exists.

    # TODO: add up the pixels of its window that lie inside the image, and count them.

    # TODO: store the average.
    pass
