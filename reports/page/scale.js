// timeScale maps seconds to 0..1. With shorten, a wait in which no object changes
// takes little room: a failing run is mostly the wait for its timeout.
function timeScale(timeline, shorten) {
  const end = Math.max(timeline.seconds, 0.001);
  const times = [...new Set([
    0, end,
    ...[...timeline.steps, ...timeline.faults].flatMap((span) => [span.from, span.to]),
    ...timeline.lanes.filter((lane) => !lane.operator).flatMap((lane) => lane.moments.map((moment) => moment.at)),
  ])].sort((a, b) => a - b);
  const gaps = times.slice(1).map((time, i) => time - times[i]);
  const busy = gaps.reduce((sum, gap) => sum + Math.min(gap, 2), 0);
  const longest = shorten ? Math.max(2, busy / 3) : Infinity;

  const waits = [];
  gaps.forEach((gap, i) => {
    if (gap > longest * 1.5) waits.push({ from: times[i], to: times[i + 1] });
  });
  const room = (time) => waits.reduce(
    (left, { from, to }) => left - (Math.min(Math.max(time, from), to) - from) * (1 - longest / (to - from)), time);
  return { waits, end, at: (time) => room(Math.min(time, end)) / room(end) };
}

// ticks are the roundest times that keep their distance on a track of that width.
function ticks(scale, width) {
  const distance = 64 / width;
  const placed = [];
  for (const step of [3600, 600, 60, 30, 10, 5, 1, 0.5, 0.1]) {
    if (scale.end / step > 5000) break;
    for (let i = 0; i * step <= scale.end; i++) {
      const time = Math.round(i * step * 10) / 10;
      const x = scale.at(time);
      if (x < 1 - distance / 2 && placed.every((tick) => Math.abs(tick.x - x) >= distance)) placed.push({ time, x });
    }
  }
  return placed.map((tick) => tick.time);
}
