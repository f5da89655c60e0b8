extends SceneTree
## Plays the example duel with its keys, and prints how it ended and which states each tree entered.

var duel: Node2D = load("res://duel.tscn").instantiate()
var entered := {}
var pressed_at := 0.0


func _initialize() -> void:
	root.add_child(duel)
	for fighter: String in ["Knight", "Ogre"]:
		var playback: Object = duel.get_node(fighter + "/Tree").get("parameters/playback")
		playback.state_started.connect(func(state): entered["%s:%s" % [fighter, state]] = true)


func _process(_delta: float) -> bool:
	var player: TiltyardPlayer = duel.player
	if player.ending:
		print(duel.notice.text)
		print(" ".join(entered.keys()))
		return true
	if player.state and player.tick > pressed_at + 10:
		var key := InputEventKey.new()
		key.pressed = true
		key.keycode = KEY_J
		for smash: Dictionary in player.state.combatants[2].running:
			var ticks_left: float = smash.timeline.markers[0].at - player.tick
			key.keycode = KEY_K if ticks_left > 0 and ticks_left < 20 else KEY_J
		pressed_at = player.tick
		Input.parse_input_event(key)
	return false
