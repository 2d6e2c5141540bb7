// A choice is saved at once. It names the better rewrite, or both for a tie.

import { $, begin, busy, go, moves, press, row, tab } from "./visit.js";

const KEYS = { 1: "a", 2: "b", "=": "tie" }, SIDES = { a: [0], b: [1], tie: [0, 1] };
// For each of this tab's grades, the request that takes it back.
const undos = tab.undos ??= [];

const chosen = name => SIDES[name].map(side => row.shown[side]);

function choose(name) {
  go("save", { row: row.row, shown: row.shown, better: chosen(name), seen: row.seen }, reply => undos.push(reply.undo));
}

const commands = {
  ...moves,
  a: () => choose("a"),
  b: () => choose("b"),
  tie: () => choose("tie"),
  async undo() {
    if (!undos.length) return;
    const error = await go("undo", undos.at(-1), () => undos.pop());
    // What the server refuses must not block the earlier ones.
    if (error?.error) undos.pop();
  },
};

document.addEventListener("click", event => busy || commands[event.target.closest("button")?.id]?.());
document.addEventListener("keydown", event => event.target === $("wanted") || press(event, KEYS, commands));

begin(() => {
  $("utterance").textContent = row.utterance;
  document.querySelectorAll(".rewrite").forEach((box, side) => box.textContent = row.rewrites[side]);
  for (const name in SIDES) $(name).setAttribute("aria-pressed", String(chosen(name)) === String(row.better));
});
