# Expect over-budget: right, but one thread reads the whole tile.

from numba import cuda, int32

BLOCK = 128


@cuda.jit(device=True)
def block_scan(value):
    s = cuda.shared.array(BLOCK, int32)
    t = cuda.threadIdx.x
    stride = 1
    while stride < cuda.blockDim.x:
        s[t] = value
        cuda.syncthreads()
        if t >= stride:
            value += s[t - stride]
        cuda.syncthreads()
        stride *= 2
    return value


@cuda.jit
def scan_counts(zeros, zeros_before, tiles):
    length = (tiles + BLOCK - 1) // BLOCK
    first = cuda.threadIdx.x * length
    last = min(first + length, tiles)
    own = 0
    for b in range(first, last):
        own += zeros[b]
    total = block_scan(own) - own
    for b in range(first, last):
        zeros_before[b] = total
        total += zeros[b]
    if cuda.threadIdx.x == BLOCK - 1:
        zeros_before[tiles] = total


@cuda.jit
def count_zeros(keys, zeros, n, bit):
    i = cuda.grid(1)

    if cuda.threadIdx.x == 0:
        count = 0
        for j in range(i, min(i + BLOCK, n)):
            if (keys[j] >> bit) & 1 == 0:
                count += 1
        zeros[cuda.blockIdx.x] = count


@cuda.jit
def scatter(keys, out, zeros_before, n, bit):
    i = cuda.grid(1)

    key = keys[i] if i < n else 0
    is_zero = 1 if (key >> bit) & 1 == 0 else 0

    before = zeros_before[cuda.blockIdx.x] + block_scan(is_zero) - is_zero

    if i < n:
        place = before if is_zero else zeros_before[cuda.gridDim.x] + i - before
        out[place] = key
