// Duels a second of Pokémon Showdown: it plays the recorded duels in the file that is named, and
// checks both healths after every turn. Each line of standard input asks for all of them once, and
// is answered with the rate. The process stays up so that its JIT stays warm. Setting up is timed.
const { readFileSync } = require("node:fs");
const readline = require("node:readline");
const { Battle, Dex } = require("@pkmn/sim");

const STATS = { atk: "attack", def: "defence", spa: "special_attack", spd: "special_defence", spe: "speed" };
const { duels } = JSON.parse(readFileSync(process.argv[2], "utf-8"));
const dex = Dex.forGen(9);

// The battle is set up as it was when the duel was recorded.
function begin(sides) {
  const [p1, p2] = sides.map(({ level, ability, item, moves }) => ({
    team: [{ species: "Mew", level, ability, item, moves: [...moves] }],
  }));
  const battle = new Battle({ formatid: "gen9customgame", seed: [1, 2, 3, 4], p1, p2 });
  const random = battle.random.bind(battle);
  battle.random = (...range) => (range[0] === 100 ? 99 : random(...range));
  battle.randomChance = (_, outOf) => outOf === 100;
  battle.randomizer = (damage) => damage;
  const pair = battle.sides.map((side) => side.pokemon[0]);
  battle.makeChoices("team 1", "team 1");
  pair.forEach((pokemon, at) => {
    const side = sides[at];
    pokemon.setType(side.types.map((type) => dex.types.get(type).name));
    pokemon.hp = pokemon.maxhp = pokemon.baseMaxhp = side.max_health;
    for (const [short, name] of Object.entries(STATS)) pokemon.storedStats[short] = side[name];
    for (const slot of pokemon.moveSlots) slot.pp = slot.maxpp = 99;
  });
  return [battle, pair];
}

function duelsPerSecond() {
  const began = performance.now();
  for (const { sides, turns } of duels) {
    const [battle, pair] = begin(sides);
    for (const { moves, health } of turns) {
      battle.makeChoices(`move ${moves[0]}`, `move ${moves[1]}`);
      if (pair.some(({ hp }, at) => hp !== health[at])) throw new Error("a duel went differently");
    }
  }
  return duels.length / ((performance.now() - began) / 1000);
}

readline.createInterface({ input: process.stdin }).on("line", () => console.log(duelsPerSecond()));
