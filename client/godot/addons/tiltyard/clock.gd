extends RefCounted
## A clock that runs ahead of the server's by the time that a frame takes to get there.
##
## Each reading gives the tick at which the server received a frame that was sent at a known time.
## The clock shows the tick that a press made now will arrive in time for. It allows for all but
## the slowest tenth of the latest readings, plus a margin.

const READINGS := 20
const MARGIN_SECONDS := 0.02
const SLEW := 0.1  # It corrects itself by running this much faster or slower, which nobody sees.
const JUMP_SECONDS := 0.25

var round_trip: float

var _readings: Array[Reading] = []
var _rate: float
var _offset: float
var _goal: float
var _set_at: float


## The server's tick at our time 0 lies between these.
class Reading:
	var least: float
	var most: float


## It starts from a greeting, which may have taken long to make, until there is a reading.
func _init(rate: float, greeted_tick: float, asked_at: float, now: float) -> void:
	_rate = rate
	_offset = greeted_tick + 1 - asked_at * rate
	_goal = _offset
	_set_at = now
	round_trip = now - asked_at


func tick(now: float) -> float:
	var reach := (now - _set_at) * _rate * SLEW
	return now * _rate + _offset + clampf(_goal - _offset, -reach, reach)


func seconds_until(later_tick: float, now: float) -> float:
	return (later_tick - tick(now)) / _rate


## The server was at [param told] when it got what we sent at [param asked_at].
func read(told: float, asked_at: float, now: float) -> void:
	var is_first := _readings.is_empty()
	var latest := Reading.new()
	latest.least = told - now * _rate
	latest.most = told - asked_at * _rate
	# A server that falls behind loses ticks. Drop the readings that the new one contradicts.
	_readings = _readings.filter(func(each: Reading) -> bool: return each.least <= latest.most + 1)
	_readings.append(latest)
	_readings = _readings.slice(-READINGS)
	var slowest := _readings.map(func(each: Reading) -> float: return each.most)
	slowest.sort()
	_offset = tick(now) - now * _rate
	_goal = slowest[-1 - floori(slowest.size() / 10.0)] + MARGIN_SECONDS * _rate
	_set_at = now
	round_trip = now - asked_at
	if is_first or absf(_goal - _offset) > JUMP_SECONDS * _rate:
		_offset = _goal
