import numpy as np


def launch(saxpy, x, y, handled, n, sms):
    # The grid follows the GPU, not n. A plain 2.5 would be sent as a double.
    saxpy((4 * sms,), (256,), (np.float32(2.5), x, y, handled, np.int32(n)))
