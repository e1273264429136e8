"""The contextual score of an Aethermancer position."""
