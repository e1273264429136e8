"""The reports of the distillation slices."""
