"""Slices that export the beam's candidates, label them, and train students on the labels."""
