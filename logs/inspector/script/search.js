// Which records a search finds: those that have each of its words, in any order and any case.

const searched = new Map(); // each step's text, made when it is first needed
const JSON_TEXT = /"(?:[^"\\]|\\.)*"(:?)/g;

/** Its sentence, and the values of its record. The keys are in every record, so they find nothing. */
function textOf(step) {
  if (!searched.has(step)) {
    const values = step.raw.replace(JSON_TEXT, (text, isKey) => (isKey ? "" : text));
    searched.set(step, `${step.sentence}\n${step.terms ?? ""}\n${values}`.toLowerCase());
  }
  return searched.get(step);
}

/** `#4` is the record 4, or a combatant with that number; it is not the start of `#41`. */
function wordTest(word) {
  const number = word.match(/^#(\d+)$/)?.[1];
  if (!/#\d+$/.test(word)) return (step) => textOf(step).includes(word);
  const pattern = new RegExp(`${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?!\\d)`);
  return (step) => step.seq === Number(number) || pattern.test(textOf(step));
}

/** Words in double quotes must stand together. */
function searchFor(text) {
  const words = [...text.toLowerCase().matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, quoted]) => quoted ?? word);
  const tests = words.map(wordTest);
  return (step) => tests.every((test) => test(step));
}
