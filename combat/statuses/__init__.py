"""The status pool actor, what the referee knows of it, and the statuses' triggers."""
