"""Small, complete programs: games, a web demo and a FastAPI server."""
