extends RefCounted
## Frames as JSON text, with the repairs that Godot's JSON needs.


## Godot reads every number as a float, and 2.0 is not the key 2. So whole numbers become ints,
## except in a game's own message, where a position must not turn into one by chance.
## The result is empty if the text is no frame.
static func read(text: String) -> Dictionary:
	var json := JSON.new()
	if json.parse(text) != OK or json.data is not Dictionary:
		return {}
	var frame: Dictionary = json.data
	return frame if frame.get("type") == "message" else _with_ints(frame)


## Godot leaves most control characters as they are, and writes one as `\v`. Neither is JSON.
static func write(frame: Dictionary) -> String:
	var pieces := JSON.stringify(frame, "", false, true).split(r"\\")
	for index in pieces.size():
		pieces[index] = pieces[index].replace(r"\v", char(11))
	var text := r"\\".join(pieces)
	for code in range(1, 32):
		text = text.replace(char(code), r"\u%04x" % code)
	return text


static func size_of(frame: Dictionary) -> int:
	return write(frame).to_utf8_buffer().size()


## Godot would write one as 1e99999, which the server cannot read.
static func has_infinity(value: Variant) -> bool:
	if value is Dictionary:
		return has_infinity(value.values())
	if value is Array or value is PackedFloat32Array or value is PackedFloat64Array:
		return Array(value).any(has_infinity)
	return value is float and is_inf(value)


static func _with_ints(value: Variant) -> Variant:
	if value is float and value == floorf(value):
		return int(value)
	if value is Array:
		return value.map(_with_ints)
	if value is Dictionary:
		for key: String in value:
			value[key] = _with_ints(value[key])
	return value
