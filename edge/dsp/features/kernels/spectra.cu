// The twin of spectra.py: three FFTs, without leaving the block.

extern "C" __global__ void __launch_bounds__(THREADS) spectra(const float* windows, float* features) {
    constexpr int N = WINDOW_SAMPLES / 2;
    __shared__ float scratch[N];
    const Complex* pairs = reinterpret_cast<const Complex*>(windows) + 1LL * blockIdx.x * N;

    Held z;
#pragma unroll
    for (int j = 0; j < HELD; ++j) z[j] = pairs[point<N>(j)];

    float spectrum[HELD];
    real_fft<N>(z, scratch, [&](int j, Complex even, Complex odd, Complex) {
        const int bin = point<N>(j);
        spectrum[j] = magnitude(even + odd);
        // Conjugated, so that a forward FFT inverts it.
        z[j] = BINS - RINGING_BINS < bin && bin <= BINS ? conjugate(even + odd) : Complex{};
    });

    fft<N>(z, scratch);
    float sum = 0.0f;
    // This transform is longer than the CPU's, whose envelope is every so many of its points.
    const float weight = threadIdx.x % (N / RINGING_BINS) ? 0.0f : 1.0f / RINGING_BINS;
#pragma unroll
    for (Complex& value : z) value = {weight * magnitude(value), 0.0f}, sum += value.re;
    const float scale = 1.0f / (block_sum(sum, scratch) / sqrtf(RINGING_BINS) + LEAST_REFERENCE);
    fft<N>(z, scratch);

    float* levels = features + 1LL * blockIdx.x * (BINS + ENVELOPE_BINS);
#pragma unroll
    for (int j = 0; j < HELD; ++j) {
        const int bin = point<N>(j);
        if (1 <= bin && bin <= BINS) levels[bin - 1] = logf(scale * spectrum[j] + FLOOR);
        if (1 <= bin && bin <= ENVELOPE_BINS) levels[BINS + bin - 1] = logf(scale * magnitude(z[j]) + FLOOR);
    }
}
