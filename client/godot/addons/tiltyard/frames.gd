extends RefCounted
## Frames as JSON text, with the repairs that Godot's JSON needs.

const MOST_DEPTH := 16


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


## Whether the server can read a value. Godot would write an infinity as 1e99999.
static func is_readable(value: Variant, room := MOST_DEPTH) -> bool:
	if value is Dictionary:
		return is_readable(value.values(), room)
	if typeof(value) >= TYPE_ARRAY:  # or a packed array
		return room > 0 and Array(value).all(is_readable.bind(room - 1))
	return not (value is float and is_inf(value))


static func _with_ints(value: Variant) -> Variant:
	if value is float and value == floorf(value):
		return int(value)
	if value is Array:
		return value.map(_with_ints)
	if value is Dictionary:
		for key: String in value:
			value[key] = _with_ints(value[key])
	return value
