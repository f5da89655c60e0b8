extends SceneTree
## Saves the tables that `plan.json` describes, loads them again, and prints what it reads.
## A plan gives a choice as an index into what the editor would offer, and never by its name.

const FRESH = ResourceLoader.CACHE_MODE_IGNORE


func _initialize() -> void:
	var plan: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://plan.json"))
	for table: Dictionary in plan.tables:
		save_table(table)
	var tables := {}
	for table: Dictionary in plan.tables:
		var rows: Array = ResourceLoader.load(table.path, "", FRESH).rows
		tables[table.path] = rows.map(read_row.bind(plan.fields))
	print("READ ", JSON.stringify(tables))


func save_table(plan: Dictionary) -> void:
	var table: Resource = load(plan.script).new()
	for each: Dictionary in plan.rows:
		var row: Resource = load(each.script).new()
		for field: String in each.values:
			var choices := choices_of(row, field).keys()
			var value: Variant = each.values[field]
			row.set(field, choices[value] if choices else value)
		if each.extra:
			row.extra = str_to_var(each.extra)
			row.curve = Curve.new()
		if each.path:
			ResourceSaver.save(row, each.path)
			row = ResourceLoader.load(each.path, "", FRESH)
			row.take_over_path(each.path)
		table.rows.append(row)
	ResourceSaver.save(table, plan.path, plan.flags)


func read_row(row: Resource, fields: Array) -> Dictionary:
	var read := {}
	for field: String in fields:
		var choices := choices_of(row, field)
		read[field] = choices[row.get(field)].to_lower() if choices else row.get(field)
	return read


## The names that the editor offers for a property, by the value that each stands for.
func choices_of(row: Resource, field: String) -> Dictionary:
	var choices := {}
	for property in row.get_property_list():
		if property.name == field and property.hint == PROPERTY_HINT_ENUM:
			var number := -1
			for choice: String in property.hint_string.split(","):
				var parts := choice.split(":")
				number = int(parts[1]) if parts.size() > 1 else number + 1
				choices[number if property.type == TYPE_INT else parts[0]] = parts[0]
	return choices
