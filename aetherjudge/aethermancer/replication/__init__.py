"""The kind of slice that takes fresh draws of the corpora through a sequence of other slices."""
