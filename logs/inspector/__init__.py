"""One log as a page to step through.

Python does all the interpreting: sentences, comparisons, and the battle's state as spans of
records. The page's script only looks things up and draws them.
"""

from .inspection import Inspection, inspect_log
from .page import render_page, write_page

__all__ = ["Inspection", "inspect_log", "render_page", "write_page"]
