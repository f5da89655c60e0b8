"""The input buffer actor, and the table by which it judges a press."""
