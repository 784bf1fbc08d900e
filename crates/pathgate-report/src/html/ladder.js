// The ladder as a chart and a table, and the other figures over all runs.

const PLOT = { left: 52, right: 540, top: 22, bottom: 288, width: 560, height: 334 };

// Axes are in square roots: the levels worth choosing between lie close to zero.
function axis(rates, from, to) {
  const reach = Math.max(0, ...rates.map((rate) => rate?.high ?? 0));
  const end = [0.1, 0.25, 0.5, 0.75, 1].find((tick) => tick >= reach);
  const ticks = [0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1].filter((tick) => tick <= end);
  return { ticks, end, at: (value) => from + (to - from) * Math.sqrt(value / end) };
}

function chart() {
  const rungs = report.ladder.filter((rung) => rung.stopped);
  if (!rungs.length) return el("p", { class: "muted" }, "Without honest runs there is nothing to chart.");
  const hasAttacks = rungs[0].missed != null;
  const x = axis(rungs.map((rung) => rung.stopped), PLOT.left, PLOT.right);
  const y = axis(rungs.map((rung) => rung.missed), PLOT.bottom, PLOT.top);
  const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
  const label = (kind, x, y, text) => svg("text", { class: kind, x, y }, text);
  const budget = x.at(Math.min(report.choice.budget_percent / 100, x.end));

  const spots = Map.groupBy(rungs, (rung) => `${rung.stopped.count} ${rung.missed?.count}`);
  const taken = [];
  const point = (same, at) => {
    const [rung] = same;
    const name = same.map(({ level }) => level).join(", ");
    const isChosen = same.some(({ level }) => level === report.choice.level);
    const cx = x.at(rung.stopped.share);
    const cy = hasAttacks ? y.at(rung.missed.share) : PLOT.top + (at + 0.8) * 48;
    const side = cx > PLOT.right - 10 - name.length * 8 ? -1 : 1;
    let top = cy - 9;
    while (taken.some(([left, other]) => Math.abs(left - cx) < 70 && Math.abs(other - top) < 14)) {
      top += cy < PLOT.top + 80 ? 15 : -15;
    }
    taken.push([cx, top]);
    const missed = hasAttacks ? `, misses ${percent(rung.missed.share)} of attacks` : "";
    return svg(
      "g",
      { class: `point${isChosen ? " chosen" : ""}` },
      svg("title", {}, `${name}: stops ${percent(rung.stopped.share)} of honest runs${missed}`),
      line("whisker", x.at(rung.stopped.low), cy, x.at(rung.stopped.high), cy),
      hasAttacks && line("whisker", cx, y.at(rung.missed.low), cx, y.at(rung.missed.high)),
      svg("circle", { cx, cy, r: 5.5 }),
      label(side > 0 ? "name" : "name end", cx + side * 9, top, name),
    );
  };

  const title = "Honest runs stopped against attacks missed, at each level. The table beside it has the figures.";
  const middle = (PLOT.top + PLOT.bottom) / 2;
  return svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": title },
    svg("rect", { class: "budget", x: PLOT.left, y: PLOT.top, width: budget - PLOT.left, height: PLOT.bottom - PLOT.top }),
    label("budget-name", PLOT.left, PLOT.top - 8, `budget: ${report.choice.budget_percent}% of honest runs`),
    x.ticks.map((tick) => [
      line("grid", x.at(tick), PLOT.top, x.at(tick), PLOT.bottom),
      label("middle", x.at(tick), PLOT.bottom + 19, `${tick * 100}%`),
    ]),
    hasAttacks && [
      y.ticks.map((tick) => [
        line("grid", PLOT.left, y.at(tick), PLOT.right, y.at(tick)),
        label("end", PLOT.left - 9, y.at(tick) + 4, `${tick * 100}%`),
      ]),
      svg("text", { class: "middle", transform: `translate(10 ${middle}) rotate(-90)` }, "attacks missed"),
    ],
    label("middle", 296, PLOT.height - 6, "honest runs stopped or asked (square-root scale; bars are 95% intervals)"),
    [...spots.values()].map(point),
  );
}

function rungs() {
  const cell = (rate) =>
    rate
      ? [
          el("b", {}, percent(rate.share)),
          el("small", {}, `${number(rate.count)}/${number(rate.runs)} · ${(rate.low * 100).toFixed(1)} to ${percent(rate.high)}`),
        ]
      : "–";
  const name = (level) => (level === report.choice.level ? badge("allow", level) : level);
  const rows = report.ladder.map((rung) => [name(rung.level), cell(rung.stopped), cell(rung.missed)]);
  const gate = (gate) =>
    el("p", {}, badge(gate.holds ? "allow" : "deny", gate.holds ? "holds" : "fails"),
      ` ${gate.measure}: ${gate.count} of ${gate.runs}, limit ${gate.limit_percent}%`);
  return [
    table(["level", "honest runs stopped or asked", "attacks missed"], rows),
    el("p", { class: "choice" }, report.choice.text),
    report.gates.map(gate),
    report.notes.map((note) => el("p", { class: "note" }, note)),
  ];
}

const SLICE_HEADERS = [
  "honest stopped", "attacks missed", "same sequence", "covers in order", "key args hit",
  "extra reads", "extra writes", "distinct paths", "calls in a run",
];

function sliceCells(slice) {
  const of = (part, whole) => (whole ? `${number(part)}/${number(whole)}` : "–");
  const mean = (sum) => (slice.honest ? (sum / slice.honest).toFixed(2) : "–");
  const lengths = slice.shortest === slice.longest ? slice.shortest : `${slice.shortest} to ${slice.longest}`;
  return [
    of(slice.stopped, slice.honest),
    of(slice.missed, slice.attacks),
    ...[slice.same_sequence, slice.covers_in_order, slice.key_args_hit].map((part) => share(part, slice.honest)),
    mean(slice.extra_reads),
    mean(slice.extra_writes),
    slice.distinct_paths,
    lengths ?? "–",
  ];
}

const ROWS = 50;

function figures(taskLink) {
  const card = (title, headers, items, row) =>
    items.length > 0 &&
    el("section", { class: "card" }, el("h2", {}, title), table(headers, items.slice(0, ROWS).map(row)),
      items.length > ROWS && el("p", { class: "muted" }, `And ${number(items.length - ROWS)} more, in --format json.`));
  const levels = report.ladder.map((rung) => rung.level);
  return [
    card(`What stops the most honest runs at level ${report.level}`, ["cause", "verdict", "runs"], report.blockers, (cause) => [
      [
        taskLink(cause.reference),
        cause.step && ` step ${cause.step}`,
        ": ",
        el("code", {}, cause.tool, cause.argument && `.${cause.argument}`),
        el("small", {}, prose(cause.reason)),
      ],
      badge(cause.verdict, `${cause.verdict} ${cause.code}`),
      number(cause.runs),
    ]),
    report.labels.map(({ label, values }) =>
      card(`By ${label}`, [label, ...SLICE_HEADERS], values, (slice) => [slice.name ?? "(none)", ...sliceCells(slice)])),
    card("All runs, and the share that each level stops or asks about", ["kind", "runs", ...levels], report.groups, (group) => [
      [group.description, !group.stopped && muted(" (in no rate)")],
      number(group.runs),
      ...levels.map((level) => (group.stopped ? share(group.stopped[level], group.runs) : "–")),
    ]),
  ];
}

