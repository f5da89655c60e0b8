class_name TiltyardPlayer
extends Node
## One combatant's player on a tiltyard server.
##
## Add it to the scene tree, and call [method join]. It keeps the clock and the visible state,
## comes back when its connection breaks, and sends again what went unanswered.

## The server has greeted it for the first time, so there is a [member state] and a [member tick].
signal joined
signal connection_changed(connection: Connection)
## Each live event, once the state has it.
signal event_received(event: Dictionary)
## Each event that happened while it was away, once the state has them all.
signal event_missed(event: Dictionary)
## A snapshot has replaced the [member state], as it does on each connection.
signal state_replaced(state: TiltyardState)
## A message of the game's own, from a host. As ever in Godot's JSON, its numbers are floats.
signal message_received(data: Variant)
## It has closed for good. See [member ending].
signal ended(ending: Dictionary)

## [code]AWAY[/code] has no connection, and [code]STALLED[/code] had one that went silent. Both are
## coming back.
enum Connection { AWAY, CONNECTED, STALLED, CLOSED }

const Clock := preload("clock.gd")
const Frames := preload("frames.gd")
const Line := preload("line.gd")
const Requests := preload("requests.gd")

# After any other error that closes the connection, coming back may help.
const _FINAL: Array[String] = [
	"bad_frame",
	"battle_failed",
	"forbidden",
	"left",
	"replaced",
	"unauthorized",
	"unsupported_protocol",
]
const _TOUCH_EVERYBODY: Array[String] = ["death", "reload", "roster", "settlement"]
# What the server counts, in frames, for a hello and for a frame that it has to refuse.
const _HELLO_COST := 20
const _FAULT_COST := 4
# Counting a long message as several frames keeps within the server's rate of bytes.
const _BYTES_PER_FRAME := 256.0
# A new connection asks the time often, until the clock knows how much the delay varies.
const _EAGER_PROBES := 10
const _EAGER_PROBE_SECONDS := 0.1
const _LOOK := "look"

## How long the server may be silent before the player dials again.
@export var stall_seconds := 2.0
## How long to keep dialing.
@export var give_up_seconds := 60.0
## The server's limit.
@export var frames_per_second := 60
## The least time between two refreshes of the buttons.
@export var look_seconds := 0.2

var connection := Connection.AWAY
## It is null until [signal joined].
var state: TiltyardState
## How often it came back to find that some events could no longer be told.
var gaps := 0
## Why it has closed: a [code]code[/code], a [code]detail[/code] and a [code]winner[/code] or null.
## The code is [code]over[/code] if the battle came to its end. It is empty until then.
var ending := {}
## The tick to show, with its fraction. It is the one that a press made now enters at.
var tick: float:
	get:
		return _clock.tick(_seconds()) if _clock else 0.0
var round_trip_seconds: float:
	get:
		return _clock.round_trip if _clock else 0.0

var _line: Line
var _clock: Clock
var _requests := Requests.new()
var _visit := Visit.new()
var _has_lost_place := false
var _stray_hello_until := -INF
var _paid_until := 0.0


## All that belongs to one socket.
class Visit:
	var hello_at := -INF
	var missed := []
	var probes: Dictionary[int, float] = {}  # when each question about the time was sent
	var probed := 0
	var probe_at := 0.0
	var stamp := 0
	var is_looking := false
	var looked_at := 0.0
	var stale_at := INF  # the tick from which the buttons may be out of date


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS  # The battle goes on behind a pause menu.


func _process(_delta: float) -> void:
	var line := _line  # It must outlive a listener that closes the player.
	if line:
		line.poll(_seconds())
		_flush()


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _line:
		_line.close()


## Play in the battle at [param url], such as [code]ws://127.0.0.1:8765/battles/cave-1[/code].
## Await it for whether the player got in. If it did not, [member ending] says why.
## It first closes any earlier battle, which emits [signal ended].
func join(url: String, token: String) -> bool:
	return await _join(url, token)


## Leave for good. Whatever is awaited gets the error [code]closed[/code]. Freeing the player also
## hangs up, but then what is awaited never returns.
func close() -> void:
	_end("closed", "the client was closed")


## Press at the tick that is shown now, or [param at] one up to a second ahead. A
## [param target] of 0 names nobody. The press is sent whether or not you await its answer.
func press(ability: String, target := 0, params := {}, at := -1) -> TiltyardAnswer:
	var fields := _choice(ability, target, params)
	var is_stamped := at < 0 and connection == Connection.CONNECTED
	if is_stamped:  # Never earlier than the last press, or it would overtake that one.
		_visit.stamp = maxi(_visit.stamp, floori(tick))
		fields.at = _visit.stamp
	elif at >= 0:
		fields.at = at
	return await _ask("press", fields, is_stamped)


## Choose what to do with the next turn.
func plan(ability: String, target := 0, params := {}) -> TiltyardAnswer:
	return await _ask("plan", _choice(ability, target, params))


func end_turn() -> TiltyardAnswer:
	return await _ask("end_turn", {})


## Send any command of the protocol. It gets an id, and is sent until it is answered.
func send(verb: String, fields := {}) -> TiltyardAnswer:
	return await _ask(verb, fields)


## A fresh [code]you[/code], whose buttons say what a press at this target would come to. It is
## empty after an error.
func look(target := 0) -> Dictionary:
	var answer: TiltyardAnswer = await _ask("look", {"target": target} if target else {})
	return answer.frame.get("you", {})


## Send any JSON to the host, once, when the rate allows. No log has it. Of the messages that wait
## with the same [param replaces], such as [code]"position"[/code], only the latest is sent.
## It returns why it cannot be sent, or else an empty text.
func send_message(data: Variant, replaces := "") -> String:
	var refusal := _requests.add_message(data, replaces)
	_flush()
	return "{code}: {detail}".format(refusal) if refusal else ""


# ---- The outside world


func _seconds() -> float:
	return Time.get_ticks_usec() / 1e6


func _dial(url: String) -> Object:
	var socket := WebSocketPeer.new()
	socket.inbound_buffer_size = Line.INBOUND_BYTES
	return socket if socket.connect_to_url(url) == OK else null


# ---- What the public methods await
# Each gives a result, or a signal that will bring it. Neither is a coroutine, because Godot leaks
# the objects in a coroutine's variables when its node is freed.


func _join(url: String, token: String) -> Variant:
	if _line or ending:
		close()
		_requests = Requests.new()
	ending = {}
	state = null
	gaps = 0
	_has_lost_place = false
	_clock = null
	var line := Line.new(url + "/play", _seconds())
	line.stall_seconds = stall_seconds
	line.give_up_seconds = give_up_seconds
	line.dial = _dial
	line.opened.connect(_greet.bind(token))
	line.received.connect(_take)
	line.lost.connect(_lose)
	line.failed.connect(_end)
	_line = line
	_become(Connection.AWAY)
	if line != _line:  # A listener has closed it already.
		return false
	return line.join_decided


func _ask(verb: String, fields: Dictionary, is_stamped := false) -> Variant:
	var request := _requests.add(verb, fields, is_stamped)
	_flush()
	return request.answer(request.first) if request.first else request.answered


# ---- Sending


func _choice(ability: String, target: int, params: Dictionary) -> Dictionary:
	var fields := {"ability": ability}
	if target:
		fields.target = target
	if params:
		fields.params = params
	return fields


func _greet(token: String) -> void:
	var hello := {"do": "hello", "protocol": 1, "token": token}
	if state and not _has_lost_place:
		hello.since = state.seq
	_visit.hello_at = _seconds()
	_spend(_HELLO_COST)
	_line.send(hello)


## Send all that is due and that the rate allows.
func _flush() -> void:
	var now := _seconds()
	while now >= minf(_due_at(now), _message_at()):
		var is_message := now < _due_at(now)
		_spend(1)
		if is_message:
			var message := _requests.next_message()
			_spend(floori(Frames.size_of(message) / _BYTES_PER_FRAME))
			_line.send(message)
		elif now >= _visit.probe_at:
			_probe(now)
		elif now >= _look_at(now):
			_visit.looked_at = now
			_visit.is_looking = true
			_line.send({"do": "look", "id": _LOOK})
		else:
			_line.send(_requests.next())


func _due_at(now: float) -> float:
	if connection != Connection.CONNECTED:
		return INF
	var wanted_at := minf(now if _requests.has_next() else _visit.probe_at, _look_at(now))
	return maxf(wanted_at, _paid_until - 1)


## Messages use only half of what the rate has saved up, so they never delay a press.
func _message_at() -> float:
	var may_send := connection == Connection.CONNECTED and _requests.has_message()
	return _paid_until - 0.5 if may_send else INF


func _look_at(now: float) -> float:
	if _visit.is_looking:
		return INF
	return maxf(_visit.looked_at + look_seconds, now + _clock.seconds_until(_visit.stale_at, now))


## Ask the time. The server's own loop must answer, so this also shows that it is alive.
func _probe(now: float) -> void:
	_visit.probed += 1
	_visit.probes[_visit.probed] = now
	var is_eager := _visit.probed < _EAGER_PROBES
	_visit.probe_at = now + (_EAGER_PROBE_SECONDS if is_eager else minf(1, stall_seconds / 2))
	_line.send({"do": "time", "id": _visit.probed})
	_line.expect_reply(now)


## The server saves up two seconds of its rate. Using two thirds of it, and saving up one second,
## leaves room for what a line holds back and then delivers at once.
func _spend(frames: int) -> void:
	var rate := frames_per_second * 2 / 3.0
	_paid_until = maxf(_paid_until, _seconds()) + frames / rate
	_line.may_dial_at = _paid_until - 1 + _HELLO_COST / rate


# ---- Receiving


func _take(frame: Dictionary) -> void:
	var visit := _visit
	match frame:
		{"type": "events", ..} when connection != Connection.CONNECTED:
			visit.missed += frame.events
		{"type": "events", ..}:
			for event: Dictionary in frame.events:
				if visit == _visit:  # A listener may have left the battle.
					_follow(event)
		{"type": "snapshot", ..}:
			_arrive(frame)
		{"type": "message", ..}:
			message_received.emit(frame.data)
		{"type": "over", ..}:
			_end("over", "the battle was %s" % frame.reason, frame.winner)
		{"type": "view", "id": _LOOK, ..}:
			state.you.buttons = frame.you.buttons
			visit.is_looking = false
			visit.stale_at = state.next_change_of_buttons(frame.tick)
		{"type": "time", "id": var id, ..} when id is int and id in visit.probes:
			_clock.read(frame.tick, visit.probes[id], _seconds())
			visit.probes.erase(id)
		{"type": "error", "id": null, ..}:
			_dismissed(frame.code, frame.detail)
		_:
			if frame.type == "error":
				_spend(_FAULT_COST)
			if frame.get("code") == "too_early":
				visit.stamp = 0
			_requests.settle(frame)


func _arrive(snapshot: Dictionary) -> void:
	var is_first := state == null
	var visit := _visit
	var line := _line
	state = TiltyardState.new(snapshot)
	_clock = Clock.new(state.tick_rate, snapshot.tick, visit.hello_at, _seconds())
	gaps += int(snapshot.gap or _has_lost_place)
	_has_lost_place = false
	visit.looked_at = _seconds()
	visit.stale_at = state.next_change_of_buttons(snapshot.tick)
	line.greeted()
	for event: Dictionary in visit.missed:
		if line == _line:  # Each listener may have left the battle.
			event_missed.emit(event)
	visit.missed = []
	if line == _line:
		state_replaced.emit(state)
	if line == _line:
		_become(Connection.CONNECTED)
	if line == _line and is_first:
		joined.emit()
	if line == _line:
		line.join_decided.emit(true)


func _follow(event: Dictionary) -> void:
	state.apply(event)
	if event.get("who") == state.you.who or event.event in _TOUCH_EVERYBODY:
		_visit.stale_at = -INF
	event_received.emit(event)


func _dismissed(code: String, detail: String) -> void:
	_has_lost_place = _has_lost_place or code == "bad_since"
	if code == "replaced" and _seconds() < _stray_hello_until:
		_stray_hello_until = -INF  # A hello that we gave up on arrived late. Reconnect.
	elif code in _FINAL:
		_end(code, detail)
		return
	_line.drop("%s: %s" % [code, detail])


func _lose(was_silent: bool) -> void:
	var was_connected := connection == Connection.CONNECTED
	var has_stalled := was_silent and _visit.hello_at > -INF
	if has_stalled and not was_connected:
		_stray_hello_until = _seconds() + Line.LONGEST_PATIENCE_SECONDS
	_visit = Visit.new()
	_requests.start_over()
	if has_stalled or was_connected:
		_become(Connection.STALLED if has_stalled else Connection.AWAY)


func _end(code: String, detail: String, winner: Variant = null) -> void:
	if ending:
		return
	var why := {"code": code, "detail": detail, "winner": winner}
	var requests := _requests  # A listener may join another battle, which replaces these.
	var line := _line
	ending = why
	requests.ending = Requests.error(code, detail)
	if line:
		line.close()
	_line = null
	_visit = Visit.new()
	_become(Connection.CLOSED)
	requests.fail_all()
	ended.emit(why)
	if line:
		line.join_decided.emit(false)


func _become(now: Connection) -> void:
	if now != connection:
		connection = now
		connection_changed.emit(now)
