"""The two things that the rules cannot say as data."""

from tiltyard.combat import EffectRequest, Hooks
from tiltyard.messages import effects

from .ground import Ground


def finisher(victim: EffectRequest) -> list[effects.Damage]:
    """Damage that grows from `least` to `most` as the victim's health runs out."""
    least, most = victim.args["least"], victim.args["most"]
    return [effects.Damage(amount=most - (most - least) * victim.health // victim.max_health)]


def make_hooks(ground: Ground | None = None) -> Hooks:
    """Without a ground nobody moves, and the hooks serve any roster with no director."""
    return Hooks(
        effects={"finisher": finisher}, selectors={"in_reach": (ground or Ground()).in_reach}
    )
