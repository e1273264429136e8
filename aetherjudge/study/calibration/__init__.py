"""The calibration slice, which measures the judge's error rates on simulated studies of known truth."""
