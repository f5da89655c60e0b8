"""Whole fights between bots, many times over, to tell whether rules are balanced."""

from ..scenarios.bots import Action, Aim, Bot
from .choosing import BotView, Choice, Policy
from .estimates import Estimate
from .fights import Fight, Result
from .page import render_report
from .running import play_fight, simulate
from .summaries import Comparison, Lengths, Simulation, Source, Summary, Use
from .variants import Variant, vary

__all__ = [
    "Action",
    "Aim",
    "Bot",
    "BotView",
    "Choice",
    "Comparison",
    "Estimate",
    "Fight",
    "Lengths",
    "Policy",
    "Result",
    "Simulation",
    "Source",
    "Summary",
    "Use",
    "Variant",
    "play_fight",
    "render_report",
    "simulate",
    "vary",
]
