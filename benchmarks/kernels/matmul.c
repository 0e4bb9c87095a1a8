// The textbook loop.
void matmul(const float* a, const float* b, float* c, int n) {
    for (int row = 0; row < n; ++row)
        for (int column = 0; column < n; ++column) {
            float sum = 0.0f;
            for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
}

// The same with its inner loops exchanged, which is kinder to the cache.
void matmul_by_rows(const float* a, const float* b, float* c, int n) {
    for (int i = 0; i < n * n; ++i) c[i] = 0.0f;
    for (int row = 0; row < n; ++row)
        for (int k = 0; k < n; ++k)
            for (int column = 0; column < n; ++column)
                c[row * n + column] += a[row * n + k] * b[k * n + column];
}
