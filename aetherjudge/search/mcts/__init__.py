"""Gumbel AlphaZero with sequential halving (Danihelka et al., ICLR 2022)."""
