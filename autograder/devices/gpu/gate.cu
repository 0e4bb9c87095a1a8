// Holds the stream until the host opens the gate. Whatever the host queues meanwhile then runs back
// to back, so the cost of launching is not timed. The bound ends it if the host never does.
extern "C" __global__ void wait_at_gate(const volatile int* is_open) {
    for (int polls = 0; polls < 2000000 && !*is_open; ++polls) {
    }
}

// Shows that a kernel built for this GPU really runs on it.
extern "C" __global__ void answer_roll_call(int* reply, int call) { *reply = call + 1; }
