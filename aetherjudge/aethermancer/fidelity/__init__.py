"""The cross-check: does the simulator give what a recorded game gave?"""
