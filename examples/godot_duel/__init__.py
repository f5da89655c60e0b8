"""A duel against a bot in Godot 4: `python -m tiltyard.examples.godot_duel`."""
