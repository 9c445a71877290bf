// drawLogs returns a function that scrolls the log to a time.
function drawLogs(parent, lines) {
  if (lines.length === 0) return () => {};
  const several = lines.some((line) => line.source !== lines[0].source);
  const rows = lines.map((line) => el("div", "",
    el("span", "muted", clock(line.at, 2)), ...(several ? [el("span", "muted", line.source)] : []), el("span", "", line.text)));
  const log = el("div", "log", ...rows);
  log.tabIndex = 0;

  const search = Object.assign(el("input", ""), { type: "search", placeholder: "Filter lines", ariaLabel: "Filter log lines" });
  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase();
    lines.forEach((line, i) => { rows[i].hidden = !`${line.source} ${line.text}`.toLowerCase().includes(wanted); });
  });
  parent.append(el("div", "tools", el("h3", "heading", "Operator log"), search), log);

  return (time) => {
    log.querySelector(".near")?.classList.remove("near");
    const row = rows.findLast((row, i) => !row.hidden && lines[i].at <= time);
    row?.classList.add("near");
    log.scrollTop = row ? row.offsetTop - log.clientHeight / 2 : 0;
  };
}
