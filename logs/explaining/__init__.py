"""`why`: finding a decision, and telling what led to it, what it rested on and what followed."""
