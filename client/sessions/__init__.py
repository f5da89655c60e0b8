"""All that a client decides, with no I/O: the same under trio and asyncio."""
