// A colour for each side, and no two alike. A side such as `red` or `blue_team` gets the one it names.

const COLOURS = new Map([
  ["blue", "#2f6bff"],
  ["orange", "#f58414"],
  ["violet", "#a05cf0"],
  ["green", "#1fa34a"],
  ["cyan", "#22d0e0"],
  ["pink", "#ff8ac4"],
  ["yellow", "#f5dc1e"],
  ["brown", "#8a5a2b"],
  ["red", "#e02424"],
  ["purple", "#6a1b8f"],
  ["grey", "#8b929e"],
  ["black", "#000000"],
  ["white", "#ffffff"],
]);

function colourSides(sides) {
  const [free, chosen] = [new Map(COLOURS), new Map()];
  const take = (side, name) => (chosen.set(side, free.get(name)), free.delete(name));
  for (const side of sides) {
    const named = side.toLowerCase().replace("gray", "grey").split(/[^a-z]+/).find((word) => free.has(word));
    if (named) take(side, named);
  }
  for (const [place, side] of sides.entries()) {
    if (chosen.has(side)) continue;
    if (free.size) take(side, free.keys().next().value);
    else chosen.set(side, `oklch(0.75 0.1 ${place * 137.5})`); // steps of the golden angle stay far apart
  }
  return chosen;
}

const sideColours = colourSides(battle.sides);
