// The server speaks of ticks and spawn numbers. A player wants seconds and names.

/** Rounded up, as what is still to come is never in 0 seconds. */
export function inSeconds(ticks, rate, digits = 1) {
  return `${(Math.ceil((ticks * 10 ** digits) / rate) / 10 ** digits).toFixed(digits)} s`;
}

/** A sentence about a record of the tick `now`. */
export function forPlayers(sentence, now, rate) {
  const soon = (_, tick) => `in ${inSeconds(tick - now, rate)}`;
  return sentence.replace(/#\d+/g, "").replace(/at tick (\d+)/g, soon);
}
