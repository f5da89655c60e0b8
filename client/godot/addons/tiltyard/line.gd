extends RefCounted
## One socket after another: dialing with backoff, joining parts, and noticing silence.

signal opened
signal received(frame: Dictionary)
signal lost(was_silent: bool)
signal failed(code: String, detail: String)
## The player emits this for whoever awaits the `join` that made this line.
@warning_ignore("unused_signal")
signal join_decided(has_joined: bool)

const Frames := preload("frames.gd")

const INBOUND_BYTES := 4 << 20  # A reconnect may bring a megabyte of events at once.
const LONGEST_PATIENCE_SECONDS := 10.0
const LEAST_PAUSE_SECONDS := 0.25
const LONGEST_PAUSE_SECONDS := 5.0
## In a web export, Chromium may hold a dial back for this long after a dozen failures.
const LONGEST_THROTTLE_SECONDS := 5.0
## A game that wakes this much later than it meant to was suspended.
const SUSPENDED_SECONDS := 2.0

var stall_seconds: float
var give_up_seconds: float
## Makes a [WebSocketPeer], and starts to connect it to a URL. It gives null if it cannot.
var dial: Callable
## The server's rate allows no hello before this.
var may_dial_at := -INF
## When it next dials, or else gives up on its socket.
var due_at := -INF

var _url: String
var _socket: Object
var _is_open := false
var _is_greeted := false
var _parts := PackedStringArray()
var _now: float
var _away_since: float
var _dialed_at: float
var _heard_at: float


func _init(url: String, now: float) -> void:
	_url = url
	_away_since = now
	due_at = now


func poll(now: float) -> void:
	_now = now
	if now - due_at > SUSPENDED_SECONDS:  # That time is neither the server's silence nor absence.
		_away_since = now
		due_at = now + stall_seconds / 2 if _socket else now
	if _socket:
		_read(_socket)
	if now < due_at:
		return
	if _socket:
		drop("it has gone silent", true)
	else:
		_dial()


func send(frame: Dictionary) -> void:
	if _socket and _socket.get_ready_state() == WebSocketPeer.STATE_OPEN:
		_socket.send_text(Frames.write(frame))


func greeted() -> void:
	_is_greeted = true
	due_at = INF


## What was just sent is answered at once by a server that is alive.
func expect_reply(now: float) -> void:
	due_at = minf(due_at, maxf(_heard_at + stall_seconds / 2, now) + stall_seconds / 2)


## Hang up, and dial again.
func drop(trouble: String, was_silent := false) -> void:
	if _is_greeted:
		_away_since = _now
	close()
	var away := _now - _away_since
	if away >= give_up_seconds:
		failed.emit("unreachable", "no server for %d seconds: %s" % [roundi(away), trouble])
		return
	# Retry quickly at first, in case of a failover. The jitter keeps clients out of step.
	var pause := clampf(away / 3, LEAST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS) * randf_range(0.5, 1)
	due_at = max(_now, may_dial_at, maxf(_dialed_at, _away_since) + pause)
	lost.emit(was_silent)


func close() -> void:
	if _socket:
		_socket.close()
	_socket = null
	_is_open = false
	_is_greeted = false
	_parts.clear()
	due_at = INF


func _dial() -> void:
	if not (_url.begins_with("ws://") or _url.begins_with("wss://")):
		failed.emit("rejected", "the address must start with ws:// or wss://")
		return
	_socket = dial.call(_url)
	_dialed_at = _now
	due_at = _now + _patience() + (LONGEST_THROTTLE_SECONDS if OS.has_feature("web") else 0.0)
	if not _socket:
		drop("it cannot be dialed")


## Whoever hears a signal may hang up, so each step checks that the socket is still ours.
func _read(socket: Object) -> void:
	socket.poll()
	if socket.get_ready_state() == WebSocketPeer.STATE_OPEN and not _is_open:
		_is_open = true
		_heard()
		opened.emit()
	while socket == _socket and socket.get_available_packet_count():
		_heard()
		_receive(socket.get_packet().get_string_from_utf8())
	if socket != _socket or socket.get_ready_state() < WebSocketPeer.STATE_CLOSING:
		return
	# Godot discards the frames that it reads together with a close. The reason is the error's code.
	if socket.get_close_reason():
		var detail := "the server has closed the connection"
		received.emit(
			{"type": "error", "id": null, "code": socket.get_close_reason(), "detail": detail}
		)
	else:
		drop("the connection was lost" if _is_open else "the connection failed")


func _receive(text: String) -> void:
	var frame := Frames.read(text)
	if frame.get("type") == "part":
		_parts.append(frame.text)
		if not frame.last:
			return
		frame = Frames.read("".join(_parts))
		_parts.clear()
	if "type" in frame:
		received.emit(frame)
	else:
		failed.emit("rejected", "the server does not speak tiltyard's protocol")


func _heard() -> void:
	_heard_at = _now
	due_at = INF if _is_greeted else _now + _patience()


## Seconds to wait for a socket or a greeting. They grow, to allow for a slow line.
func _patience() -> float:
	return maxf(stall_seconds, minf((_now - _away_since) / 3, LONGEST_PATIENCE_SECONDS))
