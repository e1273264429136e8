"""Making corpora of Aethermancer: generated, or from saved states."""
