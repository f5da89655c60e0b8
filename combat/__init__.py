"""The rules, their loading and the bundled content. No I/O at play, no clock, no trio."""
