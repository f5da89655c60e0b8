"""The vocabulary: definitions, commands, decisions and reasons, and their JSON form."""
