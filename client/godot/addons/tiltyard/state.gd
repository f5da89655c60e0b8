class_name TiltyardState
extends RefCounted
## What a player knows of the battle: a snapshot, with the changes of each later event.
##
## The dictionaries have the keys that the protocol gives them.

var seq: int
@warning_ignore("shadowed_global_identifier") var round: int
var tick_rate: int
## The open turn's [code]who[/code] and [code]until[/code], or null.
var turn: Variant
## What only this player sees: its resources, cooldowns, buttons and plan.
var you: Dictionary
## Each combatant's name, side, health, tags, statuses and running abilities, by its number.
var combatants: Dictionary[int, Dictionary] = {}
## This player's own entry in [member combatants].
var me: Dictionary:
	get:
		return combatants.get(you.who, {})


func _init(snapshot: Dictionary) -> void:
	for key: String in ["seq", "round", "tick_rate", "turn", "you"]:
		set(key, snapshot[key])
	for them: Dictionary in snapshot.combatants:
		them.erase("action")
		for status: Dictionary in them.statuses:
			if status.ends != null:  # No event says that a tick has passed.
				status.remaining = null
		combatants[them.who] = them


func apply(event: Dictionary) -> void:
	var changes: Dictionary = event.get("changes", {}).duplicate(true)
	var changed: Dictionary = changes.get("combatants", {})
	changes.erase("combatants")
	for key: String in changes:
		set(key, changes[key])
	for key: String in changed:
		if changed[key] == null:
			combatants.erase(int(key))
		else:
			combatants.get_or_add(int(key), {"who": int(key)}).merge(changed[key], true)
	you.merge(event.get("you", {}).duplicate(true), true)
	seq = event.seq


## The first tick after [param tick] at which a button may change with no event: a charge comes
## back, or an ability ends.
func next_change_of_buttons(tick: int) -> float:
	var due: Array = me.running.map(func(each: Dictionary) -> int: return each.timeline.ends)
	for button: Dictionary in you.buttons:
		if button.group in you.cooldowns:
			due.append(button.ready_at if button.ready_at else 0)
			for charge: int in button.max_charges:
				due.append(you.cooldowns[button.group].full - charge * button.cooldown)
	due = due.filter(func(each: int) -> bool: return each > tick)
	return due.min() if due else INF
