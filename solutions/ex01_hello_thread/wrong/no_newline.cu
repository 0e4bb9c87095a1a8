// Expect wrong-result: the sixteen lines run together.

extern "C" __global__ void hello() {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;

    printf("block %d %d thread %d %d column %d row %d",
           blockIdx.x, blockIdx.y, threadIdx.x, threadIdx.y, column, row);
}
