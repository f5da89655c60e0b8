// The server speaks of ticks, spawn numbers and tags. A player wants seconds, names and plain words.

/** Rounded up, as what is still to come is never in 0 seconds. */
export function inSeconds(ticks, rate, digits = 1) {
  return `${(Math.ceil((ticks * 10 ** digits) / rate) / 10 ** digits).toFixed(digits)} s`;
}

/** A sentence about a record of the tick `now`. */
export function forPlayers(sentence, now, rate) {
  return sentence
    .replace(/#\d+| as action \d+/g, "")
    .replace(/at tick (\d+)/g, (_, tick) => `in ${inSeconds(tick - now, rate)}`)
    .replace(/(\d+) ticks?\b/g, (_, ticks) => inSeconds(ticks, rate))
    .replace(/: (?:its tags forbid|the host's check vetoes) it\. \((.*)\)$/, ": $1.")
    .replace(/has control\.(\w+) from/g, "$1 by")
    .replace(/^(.*) holds control\.(\w+) on (.*)\.$/, "$3 is $2 by $1.")
    .replace(/\ba timed /gi, "a ")
    .replace(/ \([a-z_]+\)/g, ""); // the code of a reason
}
