"""The referee actor: the roster, targeting, the order of things, and settlements."""
