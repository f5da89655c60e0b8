extends SceneTree
## Runs the Godot client for puppets.py, as puppet.js runs the JavaScript one. Each line in is the
## time, a method's name and its arguments. Each line out is the method's value, what the client
## did, and when it next wants a frame.

const Frames := preload("res://addons/tiltyard/frames.gd")
const CLIPS := {"idle": 60, "slash": 30, "backslash": 30, "smash": 35, "stance": 20, "dodge": 24}

var player: TiltyardPlayer
var tree: AnimationTree
var animator: TiltyardAnimator
var acts := []
var outcomes := {}
var entered := []  # each state that the tree has entered
var joins := []  # what each `join_again` came to
var scripts := []  # A lambda lasts only as long as its script.
var now := 0.0


class Socket:
	var number: int
	var acts: Array
	var state := WebSocketPeer.STATE_CONNECTING
	var packets := []

	func poll() -> void:
		pass

	func get_ready_state() -> int:
		return state

	func get_available_packet_count() -> int:
		return packets.size()

	func get_packet() -> PackedByteArray:
		return packets.pop_front()

	func get_close_reason() -> String:
		return ""

	func send_text(text: String) -> void:
		acts.append(["send", number, text])

	func close() -> void:
		acts.append(["close", number])


class MockedPlayer:
	extends TiltyardPlayer
	var puppet: SceneTree
	var sockets: Array[Socket] = []

	func _seconds() -> float:
		return puppet.now

	func _dial(url: String) -> Object:
		var socket := Socket.new()
		socket.number = sockets.size()
		socket.acts = puppet.acts
		sockets.append(socket)
		puppet.acts.append(["dial", socket.number, url])
		return socket


func _process(_delta: float) -> bool:
	var line := OS.read_string_from_stdin(1 << 20)
	if not line:
		player.close()
		return true
	var order := Frames.read(line)
	var delta: float = order.time / 1000.0 + 1e-7 - now
	now += delta
	if player:
		player._process(delta)
	_animate(delta)
	var value: Variant = callv(order.type, order.arguments)
	player._process(0)
	_animate(0)
	print(Frames.write({"reply": [value, acts, due()]}))
	acts.clear()
	return false


func _animate(delta: float) -> void:
	for child in root.get_children():
		if child is TiltyardAnimator:
			child._process(delta)


func due() -> Variant:
	var at := now + 1 / 60.0 if animator or player is not MockedPlayer else INF
	if player is MockedPlayer and player._line:
		at = min(at, player._line.due_at, player._due_at(now), player._message_at())
	return null if at == INF else maxf(at, now + 0.001) * 1000


func join(url: String, token: String, options: Dictionary, is_mocked: bool) -> void:
	seed(1)
	player = MockedPlayer.new() if is_mocked else TiltyardPlayer.new()
	for key: String in options.merged({"puppet": self}):
		player.set(key, options.get(key, self))
	root.add_child(player)
	player.set_process(false)
	player.connection_changed.connect(func(_it): acts.append(["connection", field("connection")]))
	player.event_received.connect(func(it): acts.append(["event", it]))
	player.event_missed.connect(func(it): acts.append(["event", it]))
	player.message_received.connect(func(it): acts.append(["message", it]))
	player.join(url, token)


func join_again(url: String, token: String) -> void:
	var note := func(): joins.append(await player.join(url, token))
	note.call()


## Another player takes its place here, to hear the last of its sockets.
func free_player() -> void:
	var freed := player
	player = MockedPlayer.new()
	player.puppet = self
	player.sockets = freed.sockets
	root.add_child(player)
	freed.free()


func wake() -> void:
	pass


## Run GDScript as the body of a function.
func run(code: String) -> Variant:
	var script := GDScript.new()
	script.source_code = "static func run(puppet, player, animator, tree):\n\t" + code
	script.reload()
	scripts.append(script)
	return script.call("run", self, player, animator, tree)


func hear(number: int, type: String, text := "") -> void:
	var socket: Socket = player.sockets[number]
	if type == "message":
		socket.packets.append(text.to_utf8_buffer())
	else:
		socket.state = WebSocketPeer.STATE_OPEN if type == "open" else WebSocketPeer.STATE_CLOSED


func field(key: String) -> Variant:
	if key == "connection":
		return TiltyardPlayer.Connection.find_key(player.connection).to_lower()
	if key == "state":
		var state := {}
		for each in ["seq", "round", "tick_rate", "turn", "you", "combatants"]:
			state[each] = player.state.get(each)
		return state
	return player.get(key)


func start(key: String, verb: String, fields: Dictionary, is_stamped: bool) -> void:
	_follow(key, verb, fields, is_stamped)


func _follow(key: String, verb: String, fields: Dictionary, is_stamped: bool) -> void:
	var answer: TiltyardAnswer
	var choice := [fields.get("ability"), fields.get("target", 0), fields.get("params", {})]
	if is_stamped:
		answer = await player.press(choice[0], choice[1], choice[2], fields.get("at", -1))
	elif verb == "plan":
		answer = await player.plan(choice[0], choice[1], choice[2])
	elif verb == "end_turn":
		answer = await player.end_turn()
	else:
		answer = await player.send(verb, fields)
	outcomes[key + "answer"] = _plain(answer)
	outcomes[key + "verdict"] = _plain(await answer.verdict())


func _plain(it: TiltyardAnswer) -> Dictionary:
	if it.is_error:
		return {"code": it.reason, "detail": it.why, "winner": null}
	return {
		"id": "", "accepted": it.accepted, "queued": it.queued, "why": it.why, "record": it.record
	}


func outcome(key: String) -> Variant:
	return outcomes.get(key)


func send_message(data: Variant, options: Dictionary) -> Variant:
	var refusal := player.send_message(data, options.get("replaces", "")).split(": ", false, 1)
	return {"code": refusal[0], "detail": refusal[1], "winner": null} if refusal else null


## Give a combatant a real tree, in which each clip's condition leads to it from every other state.
## The clips last so many ticks, and `stance` loops.
func animate(who: int, with_conditions: bool, fade_seconds: float) -> void:
	var library := AnimationLibrary.new()
	var machine := AnimationNodeStateMachine.new()
	for clip: String in CLIPS:
		var animation := Animation.new()
		animation.length = CLIPS[clip] / 60.0
		animation.loop_mode = Animation.LOOP_LINEAR if clip in ["idle", "stance"] else 0
		library.add_animation(clip, animation)
		var state := AnimationNodeAnimation.new()
		state.animation = clip
		machine.add_node(clip, state)
	for from: String in ["Start"] + (CLIPS.keys() if with_conditions else []):
		for to: String in ["idle"] if from == "Start" else CLIPS.keys():
			var way := AnimationNodeStateMachineTransition.new()
			way.advance_mode = AnimationNodeStateMachineTransition.ADVANCE_MODE_AUTO
			if from != "Start":
				way.advance_condition = "request_" + to
				way.xfade_time = fade_seconds
			if from != to:
				machine.add_transition(from, to, way)
	tree = AnimationTree.new()
	tree.add_animation_library("", library)
	tree.tree_root = machine
	animator = TiltyardAnimator.new()
	animator.player = player
	animator.tree = tree
	animator.who = who
	root.add_child(tree)
	root.add_child(animator)
	animator.set_process(false)
	tree.get("parameters/playback").state_started.connect(entered.append)


## The tree's state, how many ticks it is into that, and the conditions that are set.
func pose() -> Dictionary:
	var playback: AnimationNodeStateMachinePlayback = tree.get("parameters/playback")
	var is_set := func(clip): return tree.get("parameters/conditions/request_" + clip)
	return {
		"state": playback.get_current_node(),
		"ticks": playback.get_current_play_position() * 60,
		"requests": CLIPS.keys().filter(is_set),
		"entered": entered.filter(func(each): return each != &"Start"),
	}


func repeat(event: Dictionary) -> void:
	player.event_received.emit(event)
