"""What a logged battle would have come to, with other presses or under other rules.

The log's inputs are played twice, side by side: as they were, and with the change. The first run
is held against the log. It also brings back what each hook was asked, which the log does not have,
so that a logged answer is used again only for the very same question.
"""

from .asking import survey, whatif
from .results import Survey, WhatIf

__all__ = ["Survey", "WhatIf", "survey", "whatif"]
