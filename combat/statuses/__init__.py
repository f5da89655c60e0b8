"""The status pool actor, the referee's client of it, and the statuses' triggers."""
