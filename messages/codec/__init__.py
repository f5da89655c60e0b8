"""The vocabulary as JSON: reading it strictly, writing it, and its schema."""
