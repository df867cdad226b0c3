// The twin of raw.py, for windows of any length.

extern "C" __global__ void __launch_bounds__(THREADS) raw(const float* windows, float* features) {
    __shared__ float scratch[WARP];
    const float* window = windows + 1LL * blockIdx.x * WINDOW_SAMPLES;
    float first = 0.0f, mean = 0.0f, scale = 1.0f;
    if (STANDARDISES) {
        first = window[0];
        float sum = 0.0f, energy = 0.0f;
        for (int i = threadIdx.x; i < WINDOW_SAMPLES; i += THREADS) sum += window[i] - first;
        mean = block_sum(sum, scratch) / WINDOW_SAMPLES;
        for (int i = threadIdx.x; i < WINDOW_SAMPLES; i += THREADS) {
            const float centred = window[i] - first - mean;
            energy += centred * centred;
        }
        scale = 1.0f / (sqrtf(block_sum(energy, scratch) / WINDOW_SAMPLES) + LEAST_DEVIATION);
    }
    float* samples = features + 1LL * blockIdx.x * WINDOW_SAMPLES;
    for (int i = threadIdx.x; i < WINDOW_SAMPLES; i += THREADS) samples[i] = (window[i] - first - mean) * scale;
}
