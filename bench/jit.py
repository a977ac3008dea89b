"""Numba's fastest settings."""

from numba import njit

kernel = njit(fastmath=True, error_model="numpy")
inline = njit(fastmath=True, error_model="numpy", inline="always")
