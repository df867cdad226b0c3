// The twin of spectrogram.py. Sixteen lanes transform each frame.

__device__ inline float unit_range(float value) { return fminf(fmaxf(value, 0.0f), 1.0f); }

extern "C" __global__ void __launch_bounds__(THREADS) spectrogram(const float* windows, float* features) {
    constexpr int N = FRAME_SAMPLES / 2;
    __shared__ float scratch[THREADS * HELD];
    const float* window = windows + 1LL * blockIdx.x * WINDOW_SAMPLES;
    const int frame = threadIdx.x / (N / HELD);

    float sum = 0.0f;
    for (int i = threadIdx.x; i < WINDOW_SAMPLES; i += THREADS) sum += window[i];
    const float mean = block_sum(sum, scratch) / WINDOW_SAMPLES;

    Held z;
#pragma unroll
    for (int j = 0; j < HELD; ++j) {
        const int i = 2 * point<N>(j);
        const float* pair = window + frame * HOP + i;
        z[j] = {(pair[0] - mean) * TAPER[i], (pair[1] - mean) * TAPER[i + 1]};
    }

    float* row = features + (1LL * blockIdx.x * PLANES * FRAMES + frame) * BINS;
    real_fft<N>(z, scratch, [&](int j, Complex even, Complex odd, Complex) {
        const int bin = point<N>(j);
        if (bin >= BINS) return;
        const float level = 0.5f * LEVEL_PER_NEPER * logf(fmaxf(power(even + odd), 1.0f));
#pragma unroll
        for (int plane = 0; plane < PLANES; ++plane) {
            const float tent = PALETTE_HEIGHT - PALETTE_SLOPE * fabsf(unit_range(level) - PALETTE_PEAKS[plane]);
            row[plane * FRAMES * BINS + bin] = PLANES == 1 ? level : unit_range(tent);
        }
    });
}
