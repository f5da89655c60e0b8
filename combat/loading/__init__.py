"""From a designer's files to checked rules."""
