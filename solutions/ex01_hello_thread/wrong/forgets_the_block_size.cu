// Expect wrong-result: a block is two threads wide, not one.

extern "C" __global__ void hello() {
    int column = blockIdx.x + threadIdx.x;
    int row = blockIdx.y + threadIdx.y;

    printf("block %d %d thread %d %d column %d row %d\n",
           blockIdx.x, blockIdx.y, threadIdx.x, threadIdx.y, column, row);
}
