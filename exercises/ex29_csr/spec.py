import numpy as np

from autograder.exercise import Case, Close, Exercise, Output, blocks_for, varied

BLOCK = 128


def arrays(rng, rows, cols, longest):
    lengths = (rng.random(rows) ** 3 * longest).round().astype(np.int32)  # many short, some empty
    lengths[rows // 2] = longest
    row_start = np.append(0, lengths.cumsum()).astype(np.int32)
    # A row's columns go up in even steps, and wrap around before any comes twice.
    row = np.repeat(np.arange(rows), lengths)
    first, step = rng.integers(0, cols, rows), rng.integers(1, cols // longest + 1, rows)
    columns = (first[row] + (np.arange(row.size) - row_start[row]) * step[row]) % cols
    return {
        "row_start": row_start,
        "columns": columns.astype(np.int32),
        "values": varied(rng, row.size),
        "x": varied(rng, cols),
        "y": Output(rows),
    }


def launch(spmv_csr, row_start, columns, values, x, y, rows):
    grid = (blocks_for(rows, BLOCK),)
    spmv_csr(grid, (BLOCK,), (row_start, columns, values, x, y, np.int32(rows)))


def reference(row_start, columns, values, x, rows, longest):
    row = np.repeat(np.arange(rows), np.diff(row_start))
    products = values.astype(np.float64) * x[columns]
    sums, magnitudes = np.bincount(row, products, rows), np.bincount(row, abs(products), rows)
    return {"y": Close.to_sum(sums, magnitudes, terms=longest)}


exercise = Exercise(
    title="Multiply by a sparse matrix in CSR",
    chapter="Sparse",
    signatures=[
        "spmv_csr(const int* row_start, const int* columns, const float* values, const float* x, "
        "float* y, int rows)"
    ],
    cases=[
        Case(rows=128, cols=128, longest=8),
        Case(rows=1, cols=1, longest=1),
        Case(rows=45, cols=700, longest=150),
        Case(rows=1_001, cols=300, longest=24),
    ],
    full_size=Case(rows=500_009, cols=400_003, longest=32),
    arrays=arrays,
    launch=launch,
    reference=reference,
)
