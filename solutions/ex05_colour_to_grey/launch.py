import numpy as np


def launch(to_grey, rgb, grey, width, height):
    side = 16
    grid = ((width + side - 1) // side, (height + side - 1) // side)  # x comes first
    to_grey(grid, (side, side), (rgb, grey, np.int32(width), np.int32(height)))
