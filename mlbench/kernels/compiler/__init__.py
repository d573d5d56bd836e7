"""How numba is set up behind `jit.py`: what it compiles once, and where that is kept."""
