"""The study that benches a candidate against a baseline, cell by cell and corpus by corpus."""
