"""The report on results that were made elsewhere."""
