"""A small learned value function, in fixed point, and the engines that search with it."""
