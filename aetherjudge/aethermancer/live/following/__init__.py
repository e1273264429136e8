"""What the follower is made of: reading a frame, finding the moves between two, and carrying the unseen."""
