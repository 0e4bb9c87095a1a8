// Holds the stream until the host opens the gate. Whatever the host queues meanwhile then runs back
// to back, so the cost of launching is not timed. The bound ends it if the host never does.
extern "C" __global__ void wait_at_gate(const volatile int* is_open) {
    for (int polls = 0; polls < 2000000 && !*is_open; ++polls) {
    }
}

// Pushes everything else out of the L2 cache by reading `zeros`. Writing would do that too, but would
// leave dirty lines, and the timed kernel would pay for writing those back.
extern "C" __global__ void flush_cache(int4* zeros) {
    int4* mine = zeros + blockIdx.x * blockDim.x + threadIdx.x;
    int4 value = *mine;
    if (value.x | value.y | value.z | value.w) mine->x = 0;  // never, but it keeps the load
}

// Shows that a kernel built for this GPU really runs on it.
extern "C" __global__ void answer_roll_call(int* reply, int call) { *reply = call + 1; }
