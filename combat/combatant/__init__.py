"""The combatant actor: its abilities, tags and numbers, and what effects do to it."""
