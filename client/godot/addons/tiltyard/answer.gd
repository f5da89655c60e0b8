class_name TiltyardAnswer
extends RefCounted
## What came of a command. A refusal is an answer too, and so is an error.

var accepted: bool
## The press waits in the input buffer. [method verdict] tells what comes of it.
var queued: bool
## The record's reason, such as [code]on_cooldown[/code], or an error's code.
var reason: String
## Why it was not accepted, in words. It is empty if it was.
var why: String
## The battle's record of its decision. It is empty after an error.
var record: Dictionary
## The battle did not decide: the server refused the frame, or the player has ended.
var is_error: bool
## The whole reply, with the keys that the protocol gives it.
var frame: Dictionary

var _request: RefCounted


func _init(request: RefCounted, reply: Dictionary) -> void:
	_request = request
	frame = reply
	is_error = reply.type == "error"
	accepted = reply.get("accepted", false)
	queued = reply.get("queued", false)
	record = reply.get("record", {})
	reason = reply.code if is_error else record.get("reason", "")
	why = reply.detail if is_error else reply.why if reply.get("why") else ""


## Await the final answer. It is the same as this one, unless this one is [member queued].
func verdict() -> TiltyardAnswer:
	while not _request.last:
		await _request.answered
	return _request.answer(_request.last)
