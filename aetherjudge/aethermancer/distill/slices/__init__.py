"""The four kinds of slice of a distillation: `export`, `labels`, `students` and `curve`."""
