"""A slice that asks one question in several games, through a paired slice for each."""
