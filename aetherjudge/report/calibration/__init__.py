"""The report of a calibration study."""
