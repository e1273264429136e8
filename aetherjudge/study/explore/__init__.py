"""Opening slices, benches and records from Python. Nothing here writes to the ledger or to reports/."""
