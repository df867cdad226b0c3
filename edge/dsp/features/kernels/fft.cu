// FFTs and reductions within one block, shared by every feature kernel. No headers: NVRTC may have none.
//
// N / HELD threads, its "lanes", share a transform of N complex points. Lane t holds the points
// t + j * N / HELD in registers, before and after. Shared memory only passes values between lanes, real
// parts first and imaginary parts next, so that even 16,384 real samples need just 32 KB of it.

constexpr int HELD = 8;
constexpr int WARP = 32;

struct alignas(8) Complex {
    float re, im;
};
using Held = Complex[HELD];

__device__ inline Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
__device__ inline Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
__device__ inline Complex operator*(float a, Complex b) { return {a * b.re, a * b.im}; }
__device__ inline Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
__device__ inline Complex conjugate(Complex a) { return {a.re, -a.im}; }
__device__ inline Complex times_minus_i(Complex a) { return {a.im, -a.re}; }
__device__ inline float power(Complex a) { return a.re * a.re + a.im * a.im; }
__device__ inline float magnitude(Complex a) { return sqrtf(power(a)); }

// exp(-2 pi i k / n)
__device__ inline Complex twiddle(int k, int n) {
    Complex w;
    sincospif(k * (-2.0f / n), &w.im, &w.re);
    return w;
}

// Which point of its transform this thread's j-th value is.
template <int N>
__device__ inline int point(int j) {
    return threadIdx.x % (N / HELD) + j * (N / HELD);
}

// Sends each thread's j-th value to the point `destination(j)` of its transform.
template <int N, class Destination>
__device__ inline void exchange(Held& z, float* scratch, Destination destination) {
    const int first = threadIdx.x / (N / HELD) * N;
    // The XOR spreads the strided writes over all 32 banks.
    auto slot = [&](int index) -> float& { return scratch[(first + index) ^ ((first + index) >> 3 & 31)]; };
#pragma unroll
    for (int part = 0; part < 2; ++part) {
#pragma unroll
        for (int j = 0; j < HELD; ++j) slot(destination(j)) = part ? z[j].im : z[j].re;
        __syncthreads();
#pragma unroll
        for (int j = 0; j < HELD; ++j) (part ? z[j].im : z[j].re) = slot(point<N>(j));
        __syncthreads();
    }
}

// The DFT of 1, 2, 4 or 8 values in registers.
template <int RADIX>
__device__ inline void butterfly(Complex (&v)[RADIX]) {
    if constexpr (RADIX > 1) {
        Complex even[RADIX / 2], odd[RADIX / 2];
#pragma unroll
        for (int r = 0; r < RADIX / 2; ++r) even[r] = v[2 * r], odd[r] = v[2 * r + 1];
        butterfly(even);
        butterfly(odd);
#pragma unroll
        for (int r = 0; r < RADIX / 2; ++r) {
            const int eighths = r * 8 / RADIX;
            Complex turned = eighths & 2 ? times_minus_i(odd[r]) : odd[r];
            if (eighths & 1) turned = 0.70710678f * (turned + times_minus_i(turned));
            v[r] = even[r] + turned, v[r + RADIX / 2] = even[r] - turned;
        }
    }
}

// Stockham passes of radix 8; DONE is the length of the transforms finished so far.
template <int N, int DONE = 1>
__device__ inline void fft(Held& z, float* scratch) {
    constexpr int RADIX = N / DONE < HELD ? N / DONE : HELD, BUTTERFLIES = HELD / RADIX;
#pragma unroll
    for (int b = 0; b < BUTTERFLIES; ++b) {
        Complex v[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; ++r) v[r] = z[b + r * BUTTERFLIES];
        if constexpr (DONE > 1) {
            const Complex step = twiddle(point<N>(b) % DONE, DONE * RADIX);
            Complex w = step;
#pragma unroll
            for (int r = 1; r < RADIX; ++r) v[r] = v[r] * w, w = w * step;
        }
        butterfly(v);
#pragma unroll
        for (int r = 0; r < RADIX; ++r) z[b + r * BUTTERFLIES] = v[r];
    }
    if constexpr (DONE * RADIX < N) {  // the last pass leaves every point where it belongs
        const int lane = point<N>(0), first = lane / DONE * DONE * RADIX + lane % DONE;
        exchange<N>(z, scratch, [&](int j) { return first + j * DONE; });
        fft<N, DONE * RADIX>(z, scratch);
    }
}

// The FFT of 2 N real samples, given in pairs in `z`. For each point k that this thread holds, calls
// `take(j, even, odd, w)`: bin k is even + odd, bin k + N is even - odd, and w is twiddle(k, 2 N).
template <int N, class Take>
__device__ inline void real_fft(Held& z, float* scratch, Take take) {
    fft<N>(z, scratch);
    Held mirrored;
#pragma unroll
    for (int j = 0; j < HELD; ++j) mirrored[j] = conjugate(z[j]);
    exchange<N>(mirrored, scratch, [](int j) { return (N - point<N>(j)) % N; });
    const Complex step = {0.92387953f, -0.38268343f};  // twiddle(1, 2 * HELD)
    Complex w = twiddle(point<N>(0), 2 * N);
#pragma unroll
    for (int j = 0; j < HELD; ++j, w = w * step)
        take(j, 0.5f * (z[j] + mirrored[j]), w * times_minus_i(0.5f * (z[j] - mirrored[j])), w);
}

// Combines one value from each thread of the block, and gives all of them the result.
template <class Combine>
__device__ inline float reduce(float value, float identity, float* scratch, Combine combine) {
    auto across_warp = [&](float v) {
#pragma unroll
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            v = combine(v, __shfl_xor_sync(0xffffffff, v, distance));
        return v;
    };
    const int lane = threadIdx.x % WARP;
    value = across_warp(value);
    if (lane == 0) scratch[threadIdx.x / WARP] = value;
    __syncthreads();
    value = lane < THREADS / WARP ? scratch[lane] : identity;
    __syncthreads();
    return across_warp(value);
}

__device__ inline float block_sum(float value, float* scratch) {
    return reduce(value, 0.0f, scratch, [](float a, float b) { return a + b; });
}

__device__ inline float block_max(float value, float* scratch) {
    return reduce(value, value, scratch, [](float a, float b) { return fmaxf(a, b); });
}
