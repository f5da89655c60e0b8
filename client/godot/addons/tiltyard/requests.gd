extends RefCounted
## What a player has to send. A request goes on every connection until it has its last reply.
## A message of the game's own goes once.

const Frames := preload("frames.gd")

const MOST_BYTES := 2048
const MOST_WAITING := 1024
const MOST_UNANSWERED := 16  # as many presses as the server holds

## The error that ended the player, once one has.
var ending := {}

# Random, so that a game that is started again does not reuse its earlier ids.
var _prefix := Crypto.new().generate_random_bytes(8).hex_encode()
var _made := 0
var _waiting: Dictionary[String, Request] = {}
var _unsent: Array[Request] = []
var _unanswered: Dictionary[String, bool] = {}
var _messages: Dictionary[Variant, Dictionary] = {}


## The first and the last reply are the same, except for a press that was queued.
class Request:
	signal answered(answer: TiltyardAnswer)

	var frame: Dictionary
	var first := {}
	var last := {}
	var is_stamped := false

	## Remove an `at` that only meant "now", by a clock that is no longer valid.
	func unstamp() -> void:
		if is_stamped:
			frame.erase("at")
		is_stamped = false

	func take(reply: Dictionary, is_last := true) -> void:
		first = first if first else reply
		last = reply if is_last else {}
		answered.emit(answer(reply))

	func answer(reply: Dictionary) -> TiltyardAnswer:
		return TiltyardAnswer.new(self, reply)


static func error(code: String, detail: String) -> Dictionary:
	return {"type": "error", "code": code, "detail": detail}


func add(verb: String, fields: Dictionary, is_stamped: bool) -> Request:
	var request := Request.new()
	request.is_stamped = is_stamped
	_made += 1
	request.frame = {"do": verb, "id": "%s-%d" % [_prefix, _made]}.merged(fields.duplicate(true))
	var refusal := _refusal(request.frame, _waiting.size())
	if refusal:
		request.take(refusal)
	else:
		_waiting[request.frame.id] = request
		_unsent.append(request)
	return request


## Queue a message, in place of any that still waits under the key [param replaces].
## It returns the error, if there is one.
func add_message(data: Variant, replaces: String) -> Dictionary:
	var frame := {"do": "message", "data": data}.duplicate(true)
	var refusal := _refusal(frame, _messages.size() - int(replaces in _messages))
	if not refusal:
		var key: Variant = replaces
		if not replaces:
			_made += 1
			key = _made
		_messages.erase(key)
		_messages[key] = frame
	return refusal


func has_message() -> bool:
	return not _messages.is_empty()


func next_message() -> Dictionary:
	var key: Variant = _messages.keys()[0]
	var frame := _messages[key]
	_messages.erase(key)
	return frame


func has_next() -> bool:
	return not _unsent.is_empty() and _unanswered.size() < MOST_UNANSWERED


func next() -> Dictionary:
	var request: Request = _unsent.pop_front()
	_unanswered[request.frame.id] = true
	return request.frame


func settle(reply: Dictionary) -> void:
	var id := str(reply.get("id"))
	if id not in _waiting:
		return
	var request := _waiting[id]
	_unanswered.erase(id)
	_unsent.erase(request)  # A verdict can come with the greeting.
	if reply.get("code") == "too_early" and request.is_stamped:  # The server has lost time.
		request.unstamp()
		_unsent.push_front(request)
	elif reply.type == "answer" and reply.queued:
		request.take(reply, false)  # It is sent again after a reconnect, to ask for its verdict.
	else:
		_waiting.erase(id)
		request.take(reply)


func start_over() -> void:
	_unsent.assign(_waiting.values())
	_unanswered.clear()
	for request in _unsent:
		request.unstamp()


func fail_all() -> void:
	var waiting := _waiting.values()
	_waiting.clear()
	start_over()
	for request: Request in waiting:
		request.take(ending)


func _refusal(frame: Dictionary, waiting: int) -> Dictionary:
	if ending:
		return ending
	if not frame.values().all(Frames.is_readable):
		var detail := "it has an infinity, or is nested more than %d deep" % Frames.MOST_DEPTH
		return error("bad_frame", detail)
	var size := Frames.size_of(frame)
	if size > MOST_BYTES:
		var sizes := [MOST_BYTES, frame.do, size]
		return error("bad_frame", "a frame may have %d bytes, and this `%s` has %d" % sizes)
	if waiting >= MOST_WAITING:
		return error("full", "%d requests are waiting already" % MOST_WAITING)
	return {}
