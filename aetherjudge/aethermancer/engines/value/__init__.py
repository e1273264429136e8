"""A small learned value function, in fixed point."""
