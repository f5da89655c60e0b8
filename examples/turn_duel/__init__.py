"""A duel in turns: its rules, and a bot that looks ahead."""
