// The address holds the view: #run-... is a run, and #?q=...&tag=... the filtered matrix.
const root = document.documentElement;
const overview = document.getElementById("overview");
const search = document.getElementById("search");
const filters = [...document.querySelectorAll(".filter")];
const cells = [...document.querySelectorAll(".cell")];
const drawn = new WeakSet();
let openRun;

const pressed = () => filters.filter((filter) => filter.ariaPressed === "true").map((filter) => filter.dataset.tag);
const links = () => cells.filter((cell) => !cell.hidden && cell.hash);
const cellOf = (run) => cells.find((cell) => cell.hash === `#${run?.id}`);

function overviewAddress() {
  const query = new URLSearchParams([...(search.value ? [["q", search.value]] : []), ...pressed().map((tag) => ["tag", tag])]);
  return query.size ? `#?${query}` : "#";
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/);
  const tags = pressed();
  for (const cell of cells) {
    const tagged = tags.length === 0 || cell.dataset.tags.split(" ").some((tag) => tags.includes(tag));
    cell.hidden = !tagged || !words.every((word) => cell.dataset.words.includes(word));
  }
  for (const row of document.querySelectorAll("#matrix tbody tr")) row.hidden = !row.querySelector(".cell:not([hidden])");
  document.getElementById("nothing").hidden = cells.some((cell) => !cell.hidden);
}

function route() {
  const left = openRun;
  left?.classList.remove("open");
  openRun = document.getElementById(location.hash.slice(1))?.closest(".run");
  overview.hidden = Boolean(openRun);
  if (!openRun) {
    const query = new URLSearchParams(location.hash.slice(1));
    search.value = query.get("q") ?? "";
    for (const filter of filters) filter.ariaPressed = query.getAll("tag").includes(filter.dataset.tag);
    applyFilters();
    cellOf(left)?.focus();
    return;
  }
  openRun.classList.add("open");
  openRun.querySelector("nav a").href = overviewAddress();
  openRun.focus({ preventScroll: true });
  requestAnimationFrame(() => scrollTo(0, 0));
  const past = openRun.querySelector(".history");
  if (past && !drawn.has(past)) {
    drawn.add(past);
    drawHistory(past).catch((error) => past.append(el("p", "notice error", `The timeline cannot be shown: ${error}`)));
  }
}

function filtersChanged() {
  history.replaceState(null, "", overviewAddress());
  applyFilters();
}

function step(by) {
  const all = links();
  const next = all[Math.max(all.indexOf(openRun ? cellOf(openRun) : document.activeElement) + by, 0)];
  if (next && openRun) location.hash = next.hash;
  else next?.focus();
}

function toggleTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

// The clipboard is closed to pages that are served without TLS; a selection is not.
async function copy(trigger) {
  const code = trigger.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    trigger.textContent = "Copied";
  } catch {
    trigger.textContent = "Selected";
  }
}

const shortcuts = {
  "/": () => (openRun?.querySelector("input") ?? search).focus(),
  "?": () => document.getElementById("keys").showModal(),
  j: () => step(1),
  k: () => step(-1),
  t: toggleTheme,
  Escape: () => { if (openRun) location.hash = overviewAddress(); },
};

document.addEventListener("keydown", (event) => {
  if (event.target === search && (event.key === "Enter" || event.key === "ArrowDown")) {
    event.preventDefault();
    links()[0]?.focus();
  }
  if (!shortcuts[event.key] || event.target.closest("input, dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcuts[event.key]();
});
document.addEventListener("click", ({ target }) => {
  const trigger = target.closest("button");
  if (trigger?.matches(".filter")) {
    trigger.ariaPressed = trigger.ariaPressed !== "true";
    filtersChanged();
  }
  if (trigger?.matches("[data-step]")) step(Number(trigger.dataset.step));
  if (trigger?.matches("[data-copy]")) copy(trigger);
  if (trigger?.matches("#theme")) toggleTheme();
  if (trigger?.matches("#keys-button")) shortcuts["?"]();
});
search.addEventListener("input", filtersChanged);
addEventListener("hashchange", route);
root.classList.add("live");
route();
