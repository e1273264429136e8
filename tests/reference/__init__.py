"""A slow, plain second simulator, which shares no rule code with the compiled one, and their comparison."""
