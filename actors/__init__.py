"""The trio tasks that run a battle, and the delivery of their messages."""
