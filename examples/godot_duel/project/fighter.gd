extends Node2D
## One combatant: its health, the numbers that fly off it, and the animator of its tree.

@export var colour := Color.WHITE
@export var faces_left := false

@onready var animator: TiltyardAnimator = $Animator
@onready var health: ProgressBar = $Health
@onready var title: Label = $Title


func _ready() -> void:
	$Facing/Body/Trunk.color = colour
	$Facing.scale.x = -1 if faces_left else 1


func _process(_delta: float) -> void:
	if animator.player and animator.player.state:
		var seen := animator.player.state.combatants[animator.who]
		title.text = "%s  %d" % [seen.name, seen.health]
		health.value = 100.0 * seen.health / seen.max_health
		modulate.a = 1.0 if seen.health else 0.4


func follow(player: TiltyardPlayer, who: int) -> void:
	animator.who = who
	animator.player = player
	player.event_received.connect(_see)


func _see(event: Dictionary) -> void:
	if event.get("who") == animator.who and event.event == "damage":
		_float("-%d" % event.amount)
	elif event.get("who") == animator.who and event.event == "effect":
		_float("dodged")


func _float(text: String) -> void:
	var label := Label.new()
	label.text = text
	label.position = Vector2(-100 if not faces_left else 60, -170)
	label.add_theme_font_size_override("font_size", 26)
	add_child(label)
	var rise := label.create_tween()
	rise.tween_property(label, "position:y", -240, 0.7)
	rise.tween_callback(label.queue_free)
