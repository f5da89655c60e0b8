"""The animation bridge actor."""
