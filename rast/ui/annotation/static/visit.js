// One visitor's way through the rows, on the labelling page and the grading page alike.

// After a save, the next row takes no input for this long, so that a second click cannot save or edit it unseen.
const SETTLE_MS = 600, RENEW_MS = 15_000, WAIT_MS = 120_000;
const MOVES = { ArrowRight: "skip", ArrowLeft: "back" }, MEMORY = document.documentElement.dataset.memory ?? "rast";

export const $ = id => document.getElementById(id);
// What outlasts a reload.
export const tab = JSON.parse(sessionStorage.getItem(MEMORY) ?? "{}");
sessionStorage.removeItem(MEMORY); // a copy of this tab is another visitor
tab.visitor ??= Math.random().toString(36).slice(2);
export let row, busy = true;
let showRow;

export async function post(route, body, options = { signal: AbortSignal.timeout(WAIT_MS) }) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, ...options };
  request.body = JSON.stringify({ visitor: tab.visitor, ...body });
  const response = await fetch(new URL(`../${route}`, import.meta.url), request).catch(() => {
    throw new Error(`The server does not answer. Your work is still here: start ${document.title} again, and retry.`);
  });
  const reply = await response.json().catch(() => ({}));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error ?? `The server failed (${response.status}). Reload the page.`), reply);
}

function setBusy(value) {
  busy = value;
  document.body.setAttribute("aria-busy", value);
  for (const box of document.querySelectorAll("textarea")) box.readOnly = value;
  for (const button of document.querySelectorAll(".buttons button, #categories button")) {
    button.setAttribute("aria-disabled", value || (button.id === "back" && !tab.trail?.length));
  }
}

function open(reply) {
  row = reply;
  $("board").innerHTML = reply.board;
  for (const name of ["status", "warning"]) $(name).textContent = reply[name];
  $("taken").hidden = !reply.taken;
  showRow(reply);
  const context = $("board").querySelector(".context");
  context.scrollTop = context.lastElementChild.offsetTop;
  $("work").scrollTop = 0;
  if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
}

// `done` gets the reply while `row` is still the old one.
export async function go(route, body, done = () => null) {
  const isSave = route !== "move", isBack = body.row && body.row !== row.row;
  setBusy(true);
  $("error").textContent = "";
  try {
    const reply = await post(route, body);
    done(reply);
    if (!isBack && reply.row !== row.row) tab.trail.push(row.row);
    if (isBack && reply.row === tab.trail.at(-1)) tab.trail.pop();
    open(reply);
  } catch (error) {
    $("error").textContent = `${isSave ? "Not saved. " : ""}${error.message}`;
    if (error.seen && !isBack) row.seen = error.seen;
    // A row that has left the file must not block the way back.
    if (error.error && isBack && !isSave) tab.trail.pop();
    return error;
  } finally {
    // A refusal settles too, or a double click would replace someone's answer before the warning is read.
    isSave ? setTimeout(setBusy, SETTLE_MS, false) : setBusy(false);
  }
}

export const moves = {
  skip: () => go("move", { row: row.row, skip: true }),
  back() {
    while (tab.trail.at(-1) === row.row) tab.trail.pop();
    if (tab.trail.length) go("move", { row: tab.trail.at(-1) });
  },
};

export function press(event, keys, commands) {
  const hasControl = event.ctrlKey || event.metaKey;
  const name = hasControl ? event.key === "z" && "undo" : !event.altKey && { ...MOVES, ...keys }[event.key];
  if (!name) return;
  event.preventDefault();
  if (!busy && !event.repeat) commands[name]();
}

// A clicked button takes no focus, so Enter still saves; and a shift-click selects no text.
document.addEventListener("mousedown", event => {
  if (event.target.closest("button") || (event.shiftKey && event.target.closest("[data-kind]"))) {
    event.preventDefault();
    document.activeElement.blur();
  }
});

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

addEventListener("pagehide", () => {
  sessionStorage.setItem(MEMORY, JSON.stringify({ ...tab, row: row?.row }));
  post("hold", {}, { keepalive: true }).catch(() => null);
});

export async function begin(show) {
  showRow = show;
  setBusy(true);
  try {
    const reply = await post("start", { row: tab.row });
    tab.trail ??= reply.trail;
    open(reply);
    setBusy(false);
    setInterval(renew, RENEW_MS);
  } catch (error) {
    $("error").textContent = `${error.message} Then reload the page.`;
  }
}
