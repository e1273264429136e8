"""The Numba toolkit: compiling kernels, their records and their cache."""
