"""Decisions in words. `why`, the inspector, traces and `Teller` all take theirs from here."""
