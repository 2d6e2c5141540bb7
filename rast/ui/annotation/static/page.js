// The work on a row is a list of clicks, kept here. The server turns it into a sentence, to show and to save alike.

import { $, begin, busy, go, moves, post, press, row, tab } from "./visit.js";

// None is a letter, which someone who believes that they are in the text box would type.
const KEYS = { Enter: "save", "=": "keep" };
const BLANK = { start: [], clicks: [], typed: "" };

// For each row with unsaved work: the states that Undo goes back through, and the answer that they began from.
const unsaved = tab.unsaved ??= {};
let states, drawn, drawings = 0;

const now = () => states.at(-1);
const work = (state = now()) => ({ row: row.row, suggestion: row.suggestion, seen: row.seen, ...state });

function show() {
  const { typed, category } = now();
  if ($("typed").value !== typed) $("typed").value = typed;
  $("rewrite").textContent = typed.trim() || drawn.text;
  $("rewrite").classList.toggle("pending", !typed.trim() && Boolean(drawn.pending));
  $("slots").classList.toggle("unused", Boolean(typed.trim()));
  for (const button of $("categories").children) button.setAttribute("aria-pressed", button.textContent === category);
}

function paint(reply) {
  drawn = reply;
  $("slots").innerHTML = reply.slots;
  for (const word of $("board").querySelectorAll(".used")) word.classList.remove("used");
  for (const [turn, index] of reply.used) {
    $("board").querySelector(`[data-turn="${turn}"][data-index="${index}"]`).classList.add("used");
  }
  show();
}

async function redraw() {
  const own = ++drawings;
  drawn.pending = true;
  show();
  try {
    const reply = await post("draw", work());
    if (own === drawings) paint(reply);
    return reply;
  } catch (error) {
    if (own === drawings) $("error").textContent = error.message;
  }
}

function change(fields) {
  // A stretch of typing is one step of Undo.
  const last = fields.typing && now().typing ? states.pop() : now();
  states.push({ ...last, typing: false, ...fields });
  unsaved[row.row] = { states, seen: row.seen };
  $("error").textContent = "";
  fields.clicks ? redraw() : show();
}

function open(reply) {
  if (!$("categories").children.length) {
    for (const name of reply.categories) $("categories").append(Object.assign(document.createElement("button"), { textContent: name }));
  }
  drawings++;
  // Undo leads from a suggestion back to the utterance as it was said.
  states = [{ ...reply.work, ...BLANK }, reply.work];
  $("about").textContent = reply.about;
  paint(reply);
  if (unsaved[row.row]) {
    ({ states, seen: row.seen } = unsaved[row.row]);
    $("status").textContent += " · your changes are not saved";
    redraw();
  }
}

const commands = {
  ...moves,
  save: () => go("save", work(), () => delete unsaved[row.row]),
  keep() {
    change({ ...BLANK, category: null });
    commands.save();
  },
  undo() {
    if (states.length > 1) states.pop();
    now().typing = false;
    redraw();
  },
  clear: () => change(BLANK),
  async copy() {
    const state = now(), text = state.typed || (drawn.pending ? await redraw() : drawn)?.text;
    if (text && !busy && state === now()) change({ typed: text });
    $("typed").focus();
  },
};

document.addEventListener("click", event => {
  const target = event.target.closest("[data-kind], button");
  if (!target || busy) return;
  const { kind } = target.dataset;
  if (kind) {
    target.classList.toggle({ strike: "struck", gap: "open" }[kind] ?? "used", kind === "strike" ? undefined : true);
    const click = { ...target.dataset, text: target.textContent, run: event.shiftKey };
    change({ clicks: [...now().clicks, click], typed: "" });
  } else if (target.id) {
    commands[target.id]();
  } else {
    change({ category: now().category === target.textContent ? null : target.textContent });
  }
});

document.addEventListener("keydown", event => {
  // Enter also confirms a word in a Chinese input method; Safari tells only by the code.
  if (event.isComposing || event.keyCode === 229 || event.target === $("wanted")) return;
  const isTyping = event.target === $("typed"), isEnter = event.key === "Enter";
  if (isTyping && event.key === "Escape") return event.target.blur();
  if (isEnter ? event.shiftKey || event.target.matches("button") : isTyping) return;
  press(event, KEYS, commands);
});

$("typed").addEventListener("input", () => change({ typed: $("typed").value, typing: true }));
addEventListener("beforeunload", event => unsaved[row?.row] && event.preventDefault());

begin(open);
