extern "C" __global__ void hello() {
    // Skip the threads of the blocks that come before this one, then count on within it.
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    // One call for the whole line: another thread's text could land between two calls.
    printf("block %d %d thread %d %d column %d row %d\n",
           blockIdx.x, blockIdx.y, threadIdx.x, threadIdx.y, column, row);
}
