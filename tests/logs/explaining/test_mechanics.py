"""`why` on the action RPG, whose hits come of attributes, gear and a `[damage]` table."""

from kit import ROOT, Fight, rules_with

from tiltyard.combat import load_rules
from tiltyard.messages import Apply, Press, effects

RULES = load_rules(ROOT / "examples" / "action_rpg" / "rules.toml")
SWORD = [{"do": "grant", "status": "vampire_sword", "to": "self"}]
ROSTER = (
    {"name": "knight", "side": "hero", "attributes": {"level": 2}, "on_spawn": SWORD},
    {"name": "mage", "side": "hero", "resources": {"mana": 10}},
    {"name": "imp", "side": "enemy", "health": 13, "attributes": {"fire_resist": 50}},
)


def told(tiltyard, path, record):
    return [
        " ".join(line.split()) for line in tiltyard("why", path, record["seq"]).out.splitlines()
    ]


def test_a_hit_shows_its_arithmetic_and_each_attributes_base_modifiers_and_grants(tiltyard, path):
    with Fight(RULES, ROSTER, log=path) as fight:
        focus = fight.send(Press(ability="focus"))
        fight.send(Press(ability="strike"))
        fight.advance(20)
    lines = told(tiltyard, path, fight.log.one("damage"))
    sword = fight.log.one("grant", status="vampire_sword")["seq"]
    assert {
        "amount = caster.strength = 20",
        "raw = amount * (2 if critical else 1) = 20 * (2 if 1 else 1) = 40",
        "base: by its formula, 8 + 2 * level = 8 + 2 * 2",
        "base: its own, 2",
        "knight#1's strength had vampire_sword +8",
        f"t0 {sword} knight#1 gets vampire_sword, for good. [knight#1's spawn, round 1]",
        f"t0 {focus.cause} knight#1 presses focus.",
    } <= set(lines)


def test_a_burns_kill_reaches_the_press_that_cast_it(tiltyard, path):
    with Fight(RULES, ROSTER, log=path) as fight:
        cast = fight.send(Press(who=2, ability="fireball"))
        fight.advance(300)
    assert fight.log.find("damage")[-1]["via"] == "burn"
    for record in (fight.log.find("damage")[-1], fight.log.one("death")):
        assert f"t0 {cast.cause} mage#2 presses fireball." in told(tiltyard, path, record)


def test_a_passive_is_shown_as_it_has_followed_its_owner(tiltyard, path):
    rules = rules_with("""
    attributes = { wit = { default = 20 }, power = {} }
    [statuses]
    scholar = { permanent = true, modifiers = [{ attribute = "power", add = "target.wit / 2" }] }
    hat = { permanent = true, modifiers = [{ attribute = "wit", add = 40 }] }
    """)
    worn = [{"do": "grant", "status": each} for each in ("scholar", "hat")]
    roster = {"name": "sage", "side": "hero", "on_spawn": worn}, {"name": "imp", "side": "enemy"}
    with Fight(rules, roster, log=path) as fight:
        fight.send(Apply(effects=(effects.Damage(amount="caster.power"),)))
    lines = "\n".join(told(tiltyard, path, fight.log.one("damage")))
    assert "sage#1's power had scholar +30, which is target.wit / 2" in lines
    assert "sage#1's wit had hat +40" in lines
