extends Node2D
## Joins the battle, turns keys into presses, and shows what the server says.

const Fighter := preload("fighter.gd")
const BUTTONS: Dictionary[Key, String] = {KEY_J: "slash", KEY_K: "dodge"}

@onready var player: TiltyardPlayer = $Player
@onready var notice: Label = $Notice
@onready var fighters: Dictionary[int, Fighter] = {1: $Knight, 2: $Ogre}


func _ready() -> void:
	for who in fighters:
		fighters[who].follow(player, who)
	player.connection_changed.connect(_show_connection)
	player.ended.connect(_show_ending)
	player.join(OS.get_environment("TILTYARD_URL"), OS.get_environment("TILTYARD_TOKEN"))


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if key.pressed and not key.echo and key.keycode in BUTTONS and not player.ending:
		var answer := await player.press(BUTTONS[key.keycode])
		notice.text = answer.why


func _show_connection(connection: TiltyardPlayer.Connection) -> void:
	notice.text = "" if connection == TiltyardPlayer.Connection.CONNECTED else "Reconnecting…"


func _show_ending(ending: Dictionary) -> void:
	if ending.code == "over":
		notice.text = "You win!" if ending.winner == "hero" else "The ogre wins."
	else:
		notice.text = ending.detail
