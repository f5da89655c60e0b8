class_name TiltyardAnimator
extends Node
## Plays one combatant's clips on an [AnimationTree], and tells the server when its own finish.
##
## Each clip is a state of a state machine. If a transition to it has the advance condition
## [code]request_<clip>[/code], that is used, with its cross-fade. Otherwise the state is started
## directly. The tree shows what the server decided, and only ever proposes in return.

@export var player: TiltyardPlayer:
	set = _set_player
## The animator advances this tree itself, as that is how it sets a clip's speed. So no two
## animators may share a tree.
@export var tree: AnimationTree:
	set = _set_tree
## The combatant's number, or 0 for the player's own.
@export var who := 0:
	set = _set_who
## Where the state machine's parameters are. For one that is the node [code]Combat[/code] of a
## blend tree, that is [code]parameters/Combat[/code].
@export var machine := "parameters"
## The state to go back to after a clip.
@export var idle := &"idle"

var _usual_mode: AnimationMixer.AnimationCallbackModeProcess  # the tree's, to give back
var _shown := 0  # the highest action that was presented
var _playing: Clip
var _next: Clip
var _has_request := false  # for `_next`, or for `idle` if that is null


## The action is captured as the clip starts. Read at the finish, it might be the next attack's.
class Clip:
	var name: StringName
	var action: int
	var timeline: Dictionary
	var owes_finish: bool
	var length := 0.0
	var position := 0.0


func _enter_tree() -> void:
	_catch_up()


## The one place where the tree is told what to play.
func _process(delta: float) -> void:
	if not tree:
		return
	if not _state():
		_catch_up()
	if _has_request:
		_has_request = false
		_start(_next)
	if _playing:
		_advance(_playing, delta)
	else:
		tree.advance(delta)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		tree = null


func _set_player(new: TiltyardPlayer) -> void:
	if player:
		player.event_received.disconnect(_see)
		player.state_replaced.disconnect(_catch_up)
	player = new
	if player:
		player.event_received.connect(_see)
		player.state_replaced.connect(_catch_up.unbind(1))
	_start_over()


func _set_tree(new: AnimationTree) -> void:
	if tree:
		tree.callback_mode_process = _usual_mode
	tree = new
	if tree:
		_usual_mode = tree.callback_mode_process
		tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	_start_over()


func _set_who(new: int) -> void:
	who = new
	_start_over()


## It is null while there is no battle to follow.
func _state() -> TiltyardState:
	return player.state if player else null


func _combatant() -> int:
	return who if who else _state().you.who


func _running() -> Array:
	return _state().combatants.get(_combatant(), {}).get("running", []) if _state() else []


func _see(event: Dictionary) -> void:
	if not _state() or event.get("who") != _combatant():
		return
	if event.event == "presentation" and event.action > _shown:
		_shown = event.action
		_request(_clip(event.clip, event.action) if event.request else null)
	elif event.event == "death" or (event.event == "roster" and event.reason == "left"):
		_shown = 0
		_request(null)


## Each combatant counts its own actions, so what was shown of another says nothing.
func _start_over() -> void:
	_shown = 0
	_catch_up()


## Show what runs now. A clip that outlasted an absence plays on, and does not start again.
func _catch_up() -> void:
	var running := _running()
	if not running:
		_shown = 0
		_request(null)
	elif running[-1].action != _shown:
		_shown = running[-1].action
		_request(_clip(running[-1].clip, _shown))


## An ability that takes no time is over already. Its clip is only shown.
func _clip(clip_name: StringName, action: int) -> Clip:
	var clip := Clip.new()
	clip.name = clip_name
	clip.action = action
	clip.timeline = {"started": player.tick, "ends": player.tick, "usual_ticks": 0}
	for each: Dictionary in _running():
		if each.action == action:
			clip.timeline = each.timeline
			clip.owes_finish = _combatant() == player.state.you.who
	return clip


func _request(clip: Clip) -> void:
	_next = clip
	_has_request = true


## The clip that it cuts short sends no finish.
func _start(clip: Clip) -> void:
	if clip and _enter(clip.name):
		clip.length = tree.get(_length_of(clip.name))
	elif _playing and _playback().get_current_node() == _playing.name:
		_enter(idle)
	_playing = clip


## By the battle's clock, so a clip that is heard of late starts part of the way in.
func _advance(clip: Clip, delta: float) -> void:
	var now := player.tick
	var seconds: float = (now - clip.timeline.started) / player.state.tick_rate
	var step := maxf(0, seconds * _speed(clip.timeline) - clip.position)
	clip.position += step
	tree.advance(step if _playback().get_current_node() == clip.name else delta)
	if clip.position < clip.length:
		return
	if clip.owes_finish:
		clip.owes_finish = false
		player.send("finish", {"action": clip.action, "clip": clip.name})
	if now >= clip.timeline.ends:  # A clip that loops has played on until here.
		_start(null)


## A condition asks for one transition, so it is cleared as soon as the tree has seen it.
func _enter(state: StringName) -> bool:
	if tree.get(_length_of(state)) == null:
		push_warning("%s has no state %s under %s" % [tree.name, state, machine])
		return false
	var playback := _playback()
	var condition := "%s/conditions/request_%s" % [machine, state]
	var is_there := playback.get_current_node() == state
	if not is_there and tree.get(condition) != null:
		tree.set(condition, true)
		tree.advance(0)
		tree.set(condition, false)
	if is_there or playback.get_current_node() != state:
		playback.start(state)
	tree.advance(0)  # A state's first step only rewinds it.
	return true


func _speed(timeline: Dictionary) -> float:
	var ticks: float = timeline.ends - timeline.started
	return timeline.usual_ticks / ticks if ticks else 1.0


func _length_of(state: StringName) -> String:
	return "%s/%s/current_length" % [machine, state]


func _playback() -> AnimationNodeStateMachinePlayback:
	return tree.get(machine + "/playback")
