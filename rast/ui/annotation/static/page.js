// The work on a row is a list of clicks, kept here. The server turns it into a sentence, to show and to save alike.

// After a save, the next row takes no input for this long, so that a second click cannot save or edit it unseen.
const SETTLE_MS = 600, RENEW_MS = 15_000, WAIT_MS = 120_000;
// None is a letter, which someone who believes that they are in the text box would type.
const KEYS = { Enter: "save", "=": "keep", ArrowRight: "skip", ArrowLeft: "back" };
const BLANK = { start: [], clicks: [], typed: "" };

const $ = id => document.getElementById(id);
const before = JSON.parse(sessionStorage.getItem("rast") ?? "{}");
sessionStorage.removeItem("rast"); // a copy of this tab is another visitor
const visitor = before.visitor ?? Math.random().toString(36).slice(2);
// For each row with unsaved work: the states that Undo goes back through, and the answer that they began from.
const unsaved = before.unsaved ?? {};
let trail = before.trail, row, states, busy = true, drawn, drawings = 0;

const now = () => states.at(-1);
const work = (state = now()) => ({ row: row.row, suggestion: row.suggestion, seen: row.seen, ...state });

async function post(route, body, options = { signal: AbortSignal.timeout(WAIT_MS) }) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, ...options };
  const response = await fetch(`label/${route}`, { ...request, body: JSON.stringify({ visitor, ...body }) }).catch(() => {
    throw new Error("The server does not answer. Your work is still here: start rast annotate again, and retry.");
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error ?? `The server failed (${response.status}). Reload the page.`), reply);
}

function setBusy(value) {
  busy = $("typed").readOnly = value;
  document.body.setAttribute("aria-busy", value);
  for (const button of document.querySelectorAll(".buttons button, #categories button")) {
    button.setAttribute("aria-disabled", value || (button.id === "back" && !trail?.length));
  }
}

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
  row = reply;
  drawings++;
  // Undo leads from a suggestion back to the utterance as it was said.
  states = [{ ...reply.work, ...BLANK }, reply.work];
  $("board").innerHTML = reply.board;
  for (const name of ["status", "about", "warning"]) $(name).textContent = reply[name];
  $("taken").hidden = !reply.taken;
  paint(reply);
  if (unsaved[row.row]) {
    ({ states, seen: row.seen } = unsaved[row.row]);
    $("status").textContent += " · your changes are not saved";
    redraw();
  }
  const context = $("board").querySelector(".context");
  context.scrollTop = context.lastElementChild.offsetTop;
  $("work").scrollTop = 0;
  if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
}

async function go(route, body, leave = () => trail.push(row.row)) {
  setBusy(true);
  $("error").textContent = "";
  try {
    const reply = await post(route, body);
    if (route === "save") delete unsaved[row.row];
    if (reply.row !== row.row) leave();
    open(reply);
  } catch (error) {
    $("error").textContent = `${route === "save" ? "Not saved. " : ""}${error.message}`;
    if (error.seen) row.seen = error.seen;
    // A row that has left the file must not block the way back.
    if (error.error && body.row && body.row !== row.row) trail.pop();
  }
  // A refusal settles too, or a double click would replace someone's answer before the warning is read.
  route === "save" ? setTimeout(setBusy, SETTLE_MS, false) : setBusy(false);
}

const commands = {
  save: () => go("save", work()),
  keep() {
    change({ ...BLANK, category: null });
    commands.save();
  },
  skip: () => go("move", { row: row.row, skip: true }),
  back() {
    while (trail.at(-1) === row.row) trail.pop();
    if (trail.length) go("move", { row: trail.at(-1) }, () => trail.pop());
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

// A clicked button takes no focus, so Enter still saves; and a shift-click selects no text.
document.addEventListener("mousedown", event => {
  if (event.target.closest("button") || (event.shiftKey && event.target.closest("[data-kind]"))) {
    event.preventDefault();
    document.activeElement.blur();
  }
});

document.addEventListener("keydown", event => {
  // Enter also confirms a word in a Chinese input method; Safari tells only by the code.
  if (event.isComposing || event.keyCode === 229 || event.target === $("wanted")) return;
  const isTyping = event.target === $("typed"), isEnter = event.key === "Enter";
  if (isTyping && event.key === "Escape") return event.target.blur();
  if (isEnter ? event.shiftKey || event.target.matches("button") : isTyping) return;
  const hasControl = event.ctrlKey || event.metaKey;
  const name = hasControl ? event.key === "z" && "undo" : !event.altKey && KEYS[event.key];
  if (!name) return;
  event.preventDefault();
  if (!busy && !event.repeat) commands[name]();
});

$("typed").addEventListener("input", () => change({ typed: $("typed").value, typing: true }));
$("jump").addEventListener("submit", event => {
  event.preventDefault();
  if (!busy) go("move", { wanted: $("wanted").value });
  $("wanted").value = "";
});

async function renew() {
  if (busy) return;
  const held = row, reply = await post("hold", { row: row.row }).catch(() => null);
  if (reply && held === row) $("taken").hidden = !reply.taken;
}

addEventListener("beforeunload", event => unsaved[row?.row] && event.preventDefault());
addEventListener("pagehide", () => {
  sessionStorage.setItem("rast", JSON.stringify({ visitor, unsaved, trail, row: row?.row }));
  post("hold", {}, { keepalive: true }).catch(() => null);
});

setBusy(true);
try {
  const reply = await post("start", { row: before.row });
  trail ??= reply.trail;
  for (const name of reply.categories) $("categories").append(Object.assign(document.createElement("button"), { textContent: name }));
  open(reply);
  setBusy(false);
  setInterval(renew, RENEW_MS);
} catch (error) {
  $("error").textContent = `${error.message} Then reload the page.`;
}
