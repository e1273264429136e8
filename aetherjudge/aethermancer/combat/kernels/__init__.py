"""The rules of combat, compiled with Numba.

`s` is always the state, `sim` the simulator's working memory, and `f` the call frame of the running effect.
"""
