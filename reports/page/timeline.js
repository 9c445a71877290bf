async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return { steps: [], faults: [], lanes: [], logs: [], omitted: [], ...await new Response(text).json() };
}

// rowsOf gives steps, faults and lanes one shape: rows of items that can be selected.
function rowsOf(timeline, pins) {
  const spans = (name, items, className) => ({
    name, pinned: true, bands: [],
    items: items.map((span) => ({ ...span, title: span.name, className: `span ${className} ${span.failed ? "fail" : ""}`, label: span.name })),
  });
  const rows = [spans("Steps", timeline.steps, "step"), spans("Faults", timeline.faults, "fault")];
  if (pins.stalled) {
    const stall = { name: `no progress since ${clock(pins.stalled)}`, from: pins.stalled, to: Math.max(pins.found ?? timeline.seconds, pins.stalled) };
    rows.push(spans("Stall", [stall], "stall"));
  }
  for (const lane of timeline.lanes) {
    const bands = [];
    lane.moments.forEach((moment, i) => {
      const to = lane.moments[i + 1]?.at ?? timeline.seconds;
      if (i > 0 && moment.state === lane.moments[i - 1].state) bands.at(-1).to = to;
      else bands.push({ from: moment.at, to, state: moment.state });
    });
    rows.push({
      ...lane, named: pins.objects?.includes(lane.name), bands: bands.filter((band) => band.state),
      items: lane.moments.map((moment) => ({
        ...moment, from: moment.at, to: moment.until ?? moment.at, className: moment.trouble ? "moment fail" : "moment",
      })),
    });
  }
  return rows.filter((row) => row.items.length > 0);
}

function drawDetail(panel, row, item) {
  const time = clock(item.from, 2) + (item.to > item.from ? ` to ${clock(item.to, 2)}` : "");
  const tone = (line) => ({ "+ ": "added", "- ": "removed" })[line.slice(0, 2)] ?? "";
  panel.replaceChildren(
    el("p", "muted", [time, row.name].join(" · ")),
    el("h4", "", item.title, ...(item.more ? [el("span", "muted", ` and ${item.more} more`)] : [])),
    ...(item.detail ?? []).map((line) => el("div", `line ${tone(line)}`, line)));
}

function drawName(row) {
  const slash = row.name.indexOf("/") + 1;
  const name = el("div", "name", el("span", "muted", row.name.slice(0, slash)), row.name.slice(slash));
  name.title = [row.name, row.namespace].filter(Boolean).join(" in ");
  return name;
}

function drawLegend() {
  const keys = [["band ready", "ready"], ["band unready", "not ready"], ["moment", "change or request"], ["moment fail", "trouble"], ["shade", "fault"]];
  return el("span", "legend", ...keys.flatMap(([className, label]) => [el("i", className), label]));
}

async function drawHistory(parent) {
  const timeline = await unpack(parent.dataset.timeline);
  const pins = JSON.parse(parent.dataset.pins || "{}");
  const rows = rowsOf(timeline, pins);
  const chart = Object.assign(el("div", "chart"), { tabIndex: 0, role: "application", ariaLabel: "Timeline. Arrow keys move between moments." });
  const panel = Object.assign(el("aside", "detail", el("p", "muted", "Select a moment to see what happened.")), { ariaLive: "polite" });
  let zoom = 1, shorten = true, scale, cursor, selected;

  function place(element, { from, to = from }) {
    element.style.setProperty("--from", scale.at(from));
    element.style.setProperty("--to", scale.at(to));
    return element;
  }

  function drawRow(row, i) {
    const track = el("div", "track", ...row.bands.map((band) => place(el("div", `band ${band.state}`), band)));
    for (const item of row.items) {
      item.element = place(el("div", item.className, item.label ?? ""), item);
      item.element.title = `${clock(item.from, 2)} ${item.title}`;
      item.element.addEventListener("click", () => select(row, item));
      track.append(item.element);
    }
    const element = el("div", "row", drawName(row), track);
    element.classList.toggle("operator", Boolean(row.operator));
    element.classList.toggle("named", Boolean(row.named));
    element.classList.toggle("first", Boolean(rows[i - 1]?.operator && !row.operator));
    return element;
  }

  function draw() {
    scale = timeScale(timeline, shorten);
    cursor = el("div", "");
    const stall = rows.find((row) => row.pinned && row.name === "Stall")?.items ?? [];
    const axis = el("div", "track", ...scale.waits.map((wait) => place(el("div", "shortened"), wait)));
    const drawn = rows.map(drawRow);
    const all = el("div", "rows",
      el("div", "overlay", cursor,
        ...timeline.faults.map((fault) => place(el("div", "shade"), fault)), ...stall.map((span) => place(el("div", "stall"), span))),
      el("div", "pinned", el("div", "row", el("div", "name"), axis), ...drawn.filter((_, i) => rows[i].pinned)),
      ...drawn.filter((_, i) => !rows[i].pinned));
    all.style.setProperty("--zoom", zoom);
    chart.replaceChildren(all);
    axis.append(...ticks(scale, axis.clientWidth || 600).map((time) => place(el("div", "tick", clock(time, time % 1 ? 1 : 0)), { from: time })));
  }

  function select(row, item) {
    chart.querySelector(".selected")?.classList.remove("selected");
    item.element.classList.add("selected");
    place(cursor, { from: item.from }).className = "cursor";
    selected = { row, item };
    drawDetail(panel, row, item);
    scrollLog(item.from);
  }

  function reveal(row, item) {
    select(row, item);
    item.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function redraw(factor) {
    zoom = Math.min(Math.max(zoom * factor, 1), 64);
    draw();
    if (selected) reveal(selected.row, selected.item);
  }

  function move(across, down) {
    const { row, item } = selected ?? { row: rows[0], item: rows[0].items[0] };
    const next = rows[rows.indexOf(row) + down] ?? row;
    const nearest = next.items.reduce((a, b) => (Math.abs(b.from - item.from) < Math.abs(a.from - item.from) ? b : a));
    reveal(next, next === row ? row.items[row.items.indexOf(item) + across] ?? item : nearest);
  }

  const keys = {
    ArrowLeft: () => move(-1, 0), ArrowRight: () => move(1, 0), ArrowUp: () => move(0, -1), ArrowDown: () => move(0, 1),
    "+": () => redraw(2), "=": () => redraw(2), "-": () => redraw(0.5),
  };
  chart.addEventListener("keydown", (event) => {
    if (!keys[event.key] || rows.length === 0 || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });

  const waits = button("Shorten waits", () => {
    waits.ariaPressed = shorten = !shorten;
    redraw(1);
  });
  waits.ariaPressed = shorten;
  parent.append(
    el("div", "tools", el("h3", "heading", "Timeline"), drawLegend(), el("span", "grow"),
      waits, button("Zoom out", () => redraw(0.5)), button("Zoom in", () => redraw(2))),
    el("div", "timeline", chart, panel),
    ...timeline.omitted.map((what) => el("p", "muted omitted", `Not shown: ${what}`)));
  const scrollLog = drawLogs(parent, timeline.logs);
  draw();

  // Start on the last thing that happened to an object of the findings before the stall.
  const before = pins.stalled ?? pins.found ?? 0;
  const [start] = rows.filter((row) => row.named)
    .flatMap((row) => row.items.filter((item) => item.from <= before + 0.1).map((item) => ({ row, item })))
    .sort((a, b) => b.item.from - a.item.from);
  if (start) select(start.row, start.item);
}
