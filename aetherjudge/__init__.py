"""Is this candidate engine really better than the one I have, and can I afford it?"""
