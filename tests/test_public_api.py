"""The public names, pinned. Taking one away needs an upgrade step in the changelog."""

from importlib import import_module

import pytest

PUBLIC = {
    "messages": """
        Ability Animation Apply Attribute AttributeModifier BadInput BattleState Before CATALOGUE
        Cancel Command Condition End EndTurn Expires Explanation Fact Fighter Fix Hold Interrupt
        Leave Limits
        Look Marker MayTarget Modifies On Phase Plan Press Problem ProposeFinish ProposeMarker
        Reason Record Release Reload Rules Settle Sheet Side Spawn StackPolicy Status StatusRow
        Summon TargetSide To Trigger Unfix Unit Victory Visible Wait decisions effects evidence
        explain read to_json
    """,
    "combat": """
        Blow Check Dice EffectRequest HookRequest Hooks Option Selection bundled_rules
        default_damage load_rules read_rules read_state reload_of
    """,
    "logs": """
        Audit Counts FORMAT Finding Json LogError LogReader Match Search Store Story StoryStep
        Teller Thread audit export find_logs printable search why
    """,
    "logs.invariants": """
        Checker Invariant Violation
    """,
    "logs.inspector": """
        Inspection inspect_log render_page write_page
    """,
    "logs.recap": """
        Recap recap recap_of
    """,
    "actors": """
        Answer BaseBattle Battle BattleClosed BattleStatistics Difference Ending FellBehind
        HostFailure Listener Options Overloaded Pacer Played Promise Replayed Scenario SyncBattle
        Unmet bundled_scenarios load_scenario open_battle play replay
    """,
    "actors.chaos": """
        Case ChaosFailure EVERYTHING Failure Game Gate Held Listen Property Report Step Strategy
        USUAL Unlisten campaign explore repeat
    """,
    "client": """
        Answer ClientError Connection Host Pending Player State open_host open_player
    """,
    "actors.simulation": """
        Action Aim Bot BotView Choice Comparison Estimate Fight Lengths Policy Result Simulation
        Source Summary Use Variant play_fight render_report simulate vary
    """,
    "actors.visibility": """
        Projection VisibleState own_view visible_answer visible_state
    """,
    "actors.whatif": """
        Survey WhatIf survey whatif
    """,
    "actors.hosting": """
        Arena ArenaClosed ArenaLimits ArenaOptions ArenaStatistics BattleFinished Departure IdTaken
        LogGrowth LogTooLarge NoSuchBattle Recovery StorageDown StorageFull StoredBattle TakenOver
        back_up check_id manage_collector open_arena
    """,
    "actors.hosting.aio": """
        Arena Battle Events manage_collector open_arena open_battle
    """,
    "actors.hosting.server": """
        Code PROTOCOL Page Refused Server ServerLimits open_server protocol_schema
    """,
}


@pytest.mark.parametrize("package", PUBLIC)
def test_the_public_names_are_these(package):
    module = import_module(f"tiltyard.{package}")
    assert sorted(module.__all__) == PUBLIC[package].split()
    assert all(hasattr(module, name) for name in module.__all__)
