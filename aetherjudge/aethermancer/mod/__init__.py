"""Read and write the JSON states of the AethermancerHarness mod. Imports no kernel.

Three versions of its format (dialects) are read, and the newest is written.
"""
