"""The kind of slice that benches a candidate against a baseline, cell by cell and corpus by corpus."""
