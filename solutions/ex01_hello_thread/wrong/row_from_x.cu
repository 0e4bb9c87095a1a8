// Expect wrong-result: x counts columns and y rows, not the other way round.

extern "C" __global__ void hello() {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    printf("block %d %d thread %d %d column %d row %d\n",
           blockIdx.x, blockIdx.y, threadIdx.x, threadIdx.y, row, column);
}
