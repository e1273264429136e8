"""Playing pairs on Dask. It needs the extra `cluster`."""
