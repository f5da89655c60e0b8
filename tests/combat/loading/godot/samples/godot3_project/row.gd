extends Resource

enum Policy { STACK, ACCUMULATE = 5, INDEPENDENT }

export(String) var effect_id = ""
export var display_name := ""
export(int, "Hero", "Enemy") var target_side = 0
export(int, -100, 100) var magnitude = 10
export(String, "percent", "flat", "ac") var unit = "percent"
export var duration_settlements: int = 2 setget set_duration
export(Policy) var stack_policy = Policy.ACCUMULATE
export(int, 1, 16) var max_stack = 1
export var tint := Color(1, 0.5, 0)
export(Resource) var curve
export var extras := {}

func set_duration(value):
	duration_settlements = value
