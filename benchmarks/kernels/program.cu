#include <iostream>
#include <vector>

__global__ void square(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= x[i];
}

int main() {
    const int n = 1000;
    std::vector<float> values(n, 3);
    float* x;
    cudaMalloc(&x, n * sizeof(float));
    cudaMemcpy(x, values.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    square<<<(n + 255) / 256, 256>>>(x, n);
    cudaMemcpy(values.data(), x, n * sizeof(float), cudaMemcpyDeviceToHost);
    cudaFree(x);
    std::cout << values.back() << std::endl;
    return values.back() != 9;
}
