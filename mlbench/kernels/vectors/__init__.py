"""Explicit SIMD vectors, and functions of them."""
