"""Small, complete programs that use only the public API."""
