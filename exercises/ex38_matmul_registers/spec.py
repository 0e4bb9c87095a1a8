import numpy as np

from autograder.exercise import Budget, Case, Close, Exercise, Output, blocks_for, varied

SIDE = 8  # of a block, in threads
TILE = 32  # the side of its part of C
DEPTH = 8  # of one step along K
WARPS = SIDE * SIDE // 32


def arrays(rng, M, N, K):
    return {"A": varied(rng, M, K), "B": varied(rng, K, N), "C": Output((M, N))}


def launch(matmul_registers, A, B, C, M, N, K):
    grid = (blocks_for(N, TILE), blocks_for(M, TILE))
    matmul_registers(grid, (SIDE, SIDE), (A, B, C, np.int32(M), np.int32(N), np.int32(K)))


def reference(A, B, K):
    A, B = A.astype(np.float64), B.astype(np.float64)
    return {"C": Close.to_sum(A @ B, abs(A) @ abs(B), terms=K)}


def warp_steps(M, N, K):
    return WARPS * blocks_for(M, TILE) * blocks_for(N, TILE) * blocks_for(K, DEPTH)


exercise = Exercise(
    title="Multiply matrices in registers",
    chapter="Language models",
    signatures=["matmul_registers(const float* A, const float* B, float* C, int M, int N, int K)"],
    cases=[
        Case(M=20, N=27, K=19),
        Case(M=1, N=1, K=1),
        Case(M=35, N=9, K=5),
        Case(M=60, N=62, K=16),
    ],
    full_size=Case(M=1000, N=1100, K=900),
    flops=lambda M, N, K: 2 * M * N * K,
    arrays=arrays,
    launch=launch,
    reference=reference,
    budgets=[
        # With both operands in registers a step makes 64, with one 160, and with neither 256.
        Budget(
            "shared_load_requests",
            at_most=lambda M, N, K: 96 * warp_steps(M, N, K),
            advice="For each k, copy 4 values of A and 4 of B into registers, and make all 16 "
            "products from those.",
        ),
        # Loading the tiles makes 8, and filling the registers from global memory 64.
        Budget(
            "global_load_requests",
            at_most=lambda M, N, K: 24 * warp_steps(M, N, K),
            advice="Bring A and B into shared memory with load_tile, and multiply from there.",
        ),
    ],
)
