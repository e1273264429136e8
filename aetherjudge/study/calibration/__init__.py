"""A calibration study: the judge on trial, in simulated studies whose truth is known."""
