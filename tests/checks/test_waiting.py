"""Barriers, masks, assertions and hangs."""

from dataclasses import replace

from verdicts import VALUES, Kernel, assert_finds, assert_silent, each

from autograder.checks import fences

WAIT = "__device__ void wait() {\n__syncthreads();  // !\n}\n"
DESCEND = Kernel(
    """__device__ void descend(int* s, int d) {
        if (!d) return;
        if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d];
        __syncthreads();
        descend(s, d / 2);
    } --- descend(x, 32); out[t] = x[0];"""
)


def test_barriers_in_a_recursive_function_order_its_accesses():
    assert_silent(DESCEND, [VALUES[:64].sum()] * 64)


@each(
    branch_on_the_block=Kernel("if (b) __syncthreads(); else { x[t] = 0; __syncthreads(); }", 2),
    whole_block_returns=Kernel("if (b) return; __syncthreads();", grid=2),
    exit_after_the_last_barrier="__syncthreads(); if (t % 3) return; out[t] = 1;",
    uneven_loop_between="""for (int j = 0; j < 3; ++j) {
            for (int i = 0; i < x[t]; ++i) { if (i % 3) continue; if (i > 50) break; ++out[t]; }
            __syncthreads();
        }""",
    until_all_agree="int v = x[t]; while (__syncthreads_or(v > 1)) v /= 2;",
    mask_from_a_ballot="unsigned m = __ballot_sync(~0u, t % 3); "
    "if (t % 3) x[t] = __all_sync(m, t);",
    mask_from_a_match="unsigned m = __match_any_sync(~0u, x[t] % 4); __syncwarp(m);",
    active_mask="if (x[t] % 2) out[t] = __ballot_sync(__activemask(), 1);",
    syncwarp_in_both_arms="if (t % 2) { out[t] = 1; __syncwarp(); } else { __syncwarp(); }",
    named_lanes_exit_later="if (t % 32 < 16) __syncwarp(); else out[t] = 1;",
    lanes_that_do_not_exist=Kernel("out[t] = __ballot_sync(~0u, 1); __syncthreads();", block=40),
    lane_waits_for_a_lane="if (t == 0) while (!atomicAdd(aux, 0)) {} else atomicExch(aux, 1);",
    lane_waits_past_the_join="if (t == 0) while (!atomicAdd(aux, 0)) {}\natomicExch(aux, t);",
    block_polls_together=Kernel(
        """if (b == 2) atomicExch(aux, 1);
        while (!__syncthreads_or(t == 0 && atomicAdd(aux, 0))) {}""",
        grid=3,
    ),
    polls_many_flags=Kernel(
        """if (t == 0) atomicExch(aux + b, 1);
        for (int sum = 0; sum < 12;) { sum = 0; for (int j = 0; j < 12;
            ++j) sum += atomicOr(aux + j, 0); }""",
        grid=12,
    ),
    counts_while_it_waits=Kernel(
        """if (t) return;
        atomicAdd(aux, 1);
        while (atomicAdd(aux, 0) < 3 && atomicAdd(aux + 1, 1) >= 0) {}""",
        grid=3,
    ),
    lock_by_counting=Kernel(
        """if (t) return;
        if (b == 0) while (atomicAdd(aux, 2) % 2 == 0) {}
        if (b == 39) atomicAdd(aux, 1);""",
        grid=40,
    ),
    warp_counts_while_it_waits="""if (t == 0) while (atomicAdd(aux, 2) % 2 == 0) {}
        if (t == 32) atomicAdd(aux, 1);""",
    assertion_holds="assert(x[t] > 0);",
)
def test_threads_that_all_arrive_are_no_fault(kernel):
    assert_silent(kernel)


@each(
    within_a_warp="if (t % 2)\n__syncthreads();  // !\nelse\n__syncthreads();  // !",
    on_one_line="if (t < 32) __syncthreads(); else __syncthreads();  // !",
    two_call_sites=f"{WAIT}--- if (t < 32)\nwait();  // !\nelse\nwait();  // !",
    two_call_sites_not_inlined=f"__noinline__ {WAIT}--- if (t < 32)\nwait();\nelse\nwait();",
    two_depths="__device__ void f(int d) { if (d) f(d - 1); else\n__syncthreads();  // !\n"
    "}--- f(t % 2);",
    three_ways="if (t == 0)\n__syncthreads();  // !\nelse if (t == 1)\n__syncthreads();  // !\n"
    "else\n__syncthreads();  // !",
    skipped_by_continue="for (int j = 0; j < 2; ++j) { if (t == j) continue;\n"
    "__syncthreads();  // !\n"
    "x[t]++;\n__syncthreads_or(1); if (t == 5) continue;\n__syncthreads(); }",
)
def test_threads_at_different_barriers_are_an_error(kernel):
    assert_finds(kernel, "barrier-divergence")


@each(
    guarded="if (t < 40)\n__syncthreads();  // !",
    in_a_function=f"{WAIT}--- if (t == 63) return; wait();",
    uneven_loop="for (int j = t; j < 100; j += 64) {\n__syncthreads();  // !\n}",
    two_barriers="if (t > 9) return;\n__syncthreads();  // !\nx[t]++;\n__syncthreads();  // !",
)
def test_a_barrier_that_exited_threads_miss_is_a_warning(kernel):
    assert_finds(kernel, "barrier-divergence", "warning")


@each(
    outside_a_ballot="out[t] = __ballot_sync(0xffff, 1);  // !",
    outside_a_syncwarp="__syncwarp(1);  // !",
    no_lanes="out[t] = __shfl_sync(0, t, 0);  // !",
    others_wait_at_a_barrier="if (t < 16)\n__syncwarp();  // !\n__syncthreads();",
    others_call_another="if (t % 2) x[t] = __any_sync(~0u, t); else x[t] = __shfl_sync(~0u, t, 0);",
    masks_disagree="__syncwarp(t % 32 < 16 ? 0x1ffff : 0xffff8000);  // !",
)
def test_a_wrong_mask_is_found(kernel):
    assert_finds(kernel, "warp-mask")


@each(
    fails="assert(t != 40);  // !",
    others_wait_at_a_barrier="assert(t != 40);  // !\n__syncthreads(); __syncwarp();",
    others_wait_for_a_flag="assert(t != 40);  // !\nif (t == 40) atomicExch(aux, 1); "
    "while (!atomicOr(aux, 0)) {}",
    trap="if (t == 3) __trap();  // !",
)
def test_a_failed_assertion_is_the_only_fault(kernel):
    assert_finds(kernel, "assert", max_steps=10**6)


@each(
    named_lanes_spin="if (t == 0) { __syncwarp(); atomicExch(aux, 1); }\n"
    "while (!atomicOr(aux, 0)) {}  // !",
    empty_loop="while (true) {}  // !",
    unsigned_countdown="for (unsigned j = 3; j >= 0; --j)  // !\nout[t] += 1;",
    one_thread="if (t == 40)\nwhile (x[0]) {}  // !\n__syncthreads();",
    with_barriers="for (int d = 0; d < 64; d *= 2)  // !\n__syncthreads();",
    with_shuffles="for (int d = 16; d >= 0; d /= 2)  // !\nn += __shfl_xor_sync(~0u, n, d);",
    lock_never_released=Kernel("while (atomicCAS(aux, 0, 1)) {}  // !", grid=50),
    barrier_inside_a_lock="while (atomicCAS(aux, 0, 1)) {}  // !\n__syncthreads(); "
    "atomicExch(aux, 0);",
    fences_for_ever="while (!atomicAdd(aux, 0)) { __threadfence(); atomicAdd(aux + 1, 1); }  // !",
    blocks_wait_for_each_other=Kernel(
        "while (!atomicOr(aux + 1 - b, 0)) {}  // !\natomicExch(aux + b, 1);", grid=2
    ),
)
def test_a_kernel_that_never_ends_is_a_hang(kernel):
    assert_finds(kernel, "hang", seeds=[0], max_steps=10**6)


def test_a_hang_that_exhausts_the_race_check_is_still_only_a_hang(monkeypatch):
    monkeypatch.setattr(fences.Graph, "is_full", True)
    assert_finds(Kernel("while (*x) __threadfence();"), "hang", max_steps=10**6)
    assert_finds(Kernel("__threadfence();"), "unsupported")


def test_the_step_budget_is_per_block():
    kernel = Kernel("for (int j = 0; j < n; ++j) if (x[j] < 0) break;", n=100)
    assert not replace(kernel, grid=100).run(max_steps=10**6)[0].findings
    assert_finds(replace(kernel, n=1000), "hang", max_steps=10**6)
