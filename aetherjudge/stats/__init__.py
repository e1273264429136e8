"""Pure statistics on arrays.

Every slice and notebook imports these. `scipy.stats` and `scipy.optimize` take a second to load, so they are
named in full, and SciPy loads them when first used.
"""
