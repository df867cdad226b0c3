"""Pure signal processing: spectra, levels, envelopes, resampling, and the models' features with their kernels."""
