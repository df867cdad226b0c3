// Runs an unchanged CUDA kernel on the CPU, with a thread for each CUDA thread.
// Usage: program WINDOWS INPUT_FLOATS OUTPUT_FLOATS < input > output. KERNEL names the kernel in kernel.cu.
#include <barrier>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)

struct Index { int x; };
thread_local Index threadIdx, blockIdx;
void __syncthreads();
float __shfl_xor_sync(unsigned mask, float value, int distance);
void sincospif(float turns, float* sine, float* cosine) {
    *sine = std::sin(M_PI * turns), *cosine = std::cos(M_PI * turns);
}

#include "kernel.cu"

std::barrier<> block(THREADS);
std::deque<std::barrier<>> warps;
float shuffled[THREADS];

void __syncthreads() { block.arrive_and_wait(); }

float __shfl_xor_sync(unsigned, float value, int distance) {
    shuffled[threadIdx.x] = value;
    warps[threadIdx.x / 32].arrive_and_wait();
    value = shuffled[threadIdx.x ^ distance];
    warps[threadIdx.x / 32].arrive_and_wait();
    return value;
}

int main(int, char** arguments) {
    const int windows = std::atoi(arguments[1]);
    std::vector<float> input(std::atoi(arguments[2])), output(std::atoi(arguments[3]), NAN);
    if (std::fread(input.data(), sizeof(float), input.size(), stdin) != input.size()) return 1;
    for (int warp = 0; warp < THREADS / 32; ++warp) warps.emplace_back(32);
    std::vector<std::thread> threads;
    for (int thread = 0; thread < THREADS; ++thread)
        threads.emplace_back([&, thread] {
            threadIdx.x = thread;
            for (blockIdx.x = 0; blockIdx.x < windows; ++blockIdx.x) {
                KERNEL(input.data(), output.data());
                __syncthreads();
            }
        });
    for (auto& thread : threads) thread.join();
    std::fwrite(output.data(), sizeof(float), output.size(), stdout);
}
