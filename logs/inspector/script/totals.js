// The recap's totals. The one that is chosen narrows the list to the records that it sums.

const { totals } = battle.recap;
const totalAt = new Map(totals.map(({ place }, number) => [JSON.stringify(place), number]));
const totalNumber = (figure) => totalAt.get(JSON.stringify(figure.place));
let chosenTotal = ""; // its place in `totals`, as the address has it

function showTotal(number) {
  chosenTotal = /^\d+$/.test(number) && totals[number] ? number : "";
  const all = Object.assign(el("button", "Show all"), { onclick: () => goTo(addressWith(cursor.step, { total: null })) });
  keepingFocus(() => (fill(byId("total"), chosenTotal && [el("b", totals[number].about), all]).hidden = !chosenTotal));
  for (const button of document.querySelectorAll("button.total")) button.ariaCurrent = button.value === chosenTotal;
}

/** Any other filter goes, so that the list has just what the total sums. */
function totalButton(figure) {
  const number = totalNumber(figure);
  if (number === undefined) return el("span", figure.text);
  const { records } = totals[number];
  const view = { ...Object.fromEntries(FILTERS.map((id) => [id, null])), total: number };
  return Object.assign(el("button.total", figure.text), {
    value: number,
    title: printable(`${figure.about}: ${counted(records.length, "record")}`),
    ariaCurrent: String(number) === chosenTotal,
    onclick: () => goTo(addressWith(stepAt(records[0]), view)),
  });
}
