// Moves a second of Pokémon Showdown: two fixed Pokémon use Tackle on each other in 100 battles.
// Each line of standard input asks for that many turns in each of 100 fresh battles, and is answered
// with the rate. The process stays up so that its JIT stays warm. Setting up is not timed.
const readline = require("node:readline");
const { Battle } = require("@pkmn/sim");

const BATTLES = 100;
const team = () => [{ species: "Blissey", ability: "Natural Cure", moves: ["tackle"], level: 100 }];

function movesPerSecond(turns) {
  const battles = Array.from({ length: BATTLES }, (_, index) => {
    const battle = new Battle({
      formatid: "gen9customgame",
      seed: [1, 2, 3, index],
      p1: { name: "one", team: team() },
      p2: { name: "two", team: team() },
    });
    battle.makeChoices("default", "default"); // team preview
    return battle;
  });
  const began = performance.now();
  for (let turn = 0; turn < turns; turn++) {
    for (const battle of battles) {
      battle.makeChoices("move 1", "move 1");
      for (const { active: [pokemon] } of battle.sides) {
        pokemon.hp = pokemon.maxhp;
        pokemon.moveSlots[0].pp = pokemon.moveSlots[0].maxpp;
      }
    }
  }
  const seconds = (performance.now() - began) / 1000;
  const moves = battles.flatMap(({ log }) => log.filter((line) => line.startsWith("|move|"))).length;
  if (moves !== 2 * turns * BATTLES) throw new Error(`made ${moves} moves`);
  return moves / seconds;
}

readline.createInterface({ input: process.stdin }).on("line", (turns) => {
  console.log(movesPerSecond(Number(turns)));
});
