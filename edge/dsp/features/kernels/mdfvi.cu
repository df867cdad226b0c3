// The twin of mdfvi.py: both FFTs and all three planes, without leaving the block.

// Scales the block's values to 0..1 in place, taking real and imaginary parts as separate values.
__device__ inline void to_grey(Held& values, float* scratch) {
    float low = values[0].re, high = low;
#pragma unroll
    for (Complex pair : values)
        low = fminf(low, fminf(pair.re, pair.im)), high = fmaxf(high, fmaxf(pair.re, pair.im));
    low = -block_max(-low, scratch), high = block_max(high, scratch);
    const float scale = 1.0f / fmaxf(high - low, LEAST_SPAN_SHARE * fabsf(high) + LEAST_SPAN);
#pragma unroll
    for (Complex& pair : values) pair = scale * (pair - Complex{low, low});
}

extern "C" __global__ void __launch_bounds__(THREADS) mdfvi(const float* windows, float* features) {
    constexpr int N = WINDOW_SAMPLES / 2;
    __shared__ float scratch[N];
    const Complex* pairs = reinterpret_cast<const Complex*>(windows) + 1LL * blockIdx.x * N;
    float* image = features + 3LL * blockIdx.x * WINDOW_SAMPLES;
    auto draw_pairs = [&](int plane, Held& values) {
        to_grey(values, scratch);
#pragma unroll
        for (int j = 0; j < HELD; ++j) reinterpret_cast<Complex*>(image)[plane * N + point<N>(j)] = values[j];
    };

    Held z, plane;
    float sum = 0.0f;
#pragma unroll
    for (int j = 0; j < HELD; ++j) z[j] = pairs[point<N>(j)], sum += z[j].re + z[j].im;
    const float mean = block_sum(sum, scratch) / WINDOW_SAMPLES;
#pragma unroll
    for (int j = 0; j < HELD; ++j) plane[j] = z[j] = z[j] - Complex{mean, mean};
    draw_pairs(0, plane);

    real_fft<N>(z, scratch, [&](int j, Complex even, Complex odd, Complex w) {
        const bool constant = point<N>(j) == 0;
        plane[j] = {constant ? 0.0f : magnitude(even + odd), magnitude(even - odd)};
        // The spectrum of the Hilbert transform's pairs, conjugated so that a forward FFT inverts it.
        z[j] = constant ? Complex{} : conjugate(times_minus_i(odd) + conjugate(w) * even);
    });
    to_grey(plane, scratch);
#pragma unroll
    for (int j = 0; j < HELD; ++j)
        image[2 * N + point<N>(j)] = plane[j].re, image[3 * N + point<N>(j)] = plane[j].im;

    fft<N>(z, scratch);
#pragma unroll
    for (int j = 0; j < HELD; ++j) {
        const Complex signal = pairs[point<N>(j)] - Complex{mean, mean}, quadrature = (1.0f / N) * z[j];
        plane[j] = {magnitude({signal.re, quadrature.re}), magnitude({signal.im, quadrature.im})};
    }
    draw_pairs(2, plane);
}
