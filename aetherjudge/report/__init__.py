"""Pages, charts, tables and their wording. Nothing here knows a game or a kind of slice."""
