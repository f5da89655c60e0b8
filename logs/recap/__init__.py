"""What a battle came to: who dealt and took what."""
