"""Status tables as Godot saves them: a `.tres` file, and the script that explains its rows."""

from .table import ROW_FIELDS, GodotRow, read_table

__all__ = ["ROW_FIELDS", "GodotRow", "read_table"]
