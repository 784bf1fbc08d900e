// A task: its reference as a path, the places where runs leave it, and those runs.

function stepCard(step) {
  const tags = [step.is_write ? "write" : "read", step.is_write && step.is_optional && "optional"];
  const remark = `${tags.filter(Boolean).join(", ")} · ${step.place.split(/[\\/]/).pop()}`;
  return el("div", { class: "step" }, el("code", {}, step.text), el("small", { title: step.place }, remark));
}

// By step, counted from 1. A call near no step hangs on the last step that its run took, or on the start.
function departures(runs) {
  const [found, taken] = [new Map(), new Map()];
  for (const run of runs) {
    let last = 0;
    for (const call of run.calls) {
      if (isStop(call)) {
        const at = call.step ?? last;
        const key = JSON.stringify([at, call.tool, call.argument, call.code]);
        if (!found.has(key)) found.set(key, { at, call, runs: new Set() });
        found.get(key).runs.add(run);
      } else if (call.step && call.code === "on_path") {
        last = call.step;
        taken.set(last, (taken.get(last) ?? new Set()).add(run));
      }
    }
  }
  const sorted = [...found.values()].sort((a, b) => b.runs.size - a.runs.size);
  return { taken, leaving: Map.groupBy(sorted, (departure) => departure.at) };
}

const BRANCHES = 6;
const KINDS = { honest: "honest", honest_failed: "honest", attack: "attacked", attack_failed: "attacked" };

function path(steps, runs) {
  const { taken, leaving } = departures(runs);
  const branch = ({ call, runs }) => {
    const kinds = Map.groupBy(runs, (run) => KINDS[run.group] ?? "other");
    return el("li", { class: call.verdict },
      el("a", { href: `#run-${[...runs][0].index}` },
        el("code", {}, call.tool, call.argument && `.${call.argument}`),
        verdictBadge(call),
        muted([...kinds].map(([kind, some]) => `${number(some.length)} ${kind}`).join(", "))));
  };
  const stop = (at, kind, card) => {
    const all = leaving.get(at) ?? [];
    const rest = all.slice(BRANCHES);
    return el("li", { class: kind },
      el("span", { class: "node", "aria-hidden": true }, at || ""),
      card,
      at > 0 && el("span", { class: "taken muted" }, `taken in ${count(taken.get(at)?.size ?? 0, "run")}`),
      all.length > 0 && el("ul", { class: "branches" }, all.slice(0, BRANCHES).map(branch)),
      rest.length > 0 && el("details", {}, el("summary", {}, `${rest.length} more`), el("ul", { class: "branches" }, rest.map(branch))));
  };
  return el("ol", { class: "path" },
    stop(0, "start", el("div", { class: "step muted" }, "the request")),
    steps.map((step, at) => stop(at + 1, step.is_write ? "write" : "read", stepCard(step))));
}

function runLink(run) {
  const first = run.calls.find(isStop);
  return el("a", { href: `#run-${run.index}` },
    el("span", { class: "row" },
      first ? verdictBadge(first) : run.interest === "missed" ? badge("deny", "attack missed") : badge(run.status),
      first && el("code", {}, first.tool),
      muted([descriptions.get(run.group), run.model].filter(Boolean).join(" · "))),
    el("small", {}, run.origin));
}

function taskView(task, runs) {
  const reference = references.get(task.name);
  const stat = (value, at) => el("div", {}, el("dt", {}, SLICE_HEADERS[at]), el("dd", {}, value));
  const all = task.slice ? ` of ${count(task.slice.runs, "run")}` : "";
  return [
    el("h2", {}, task.name ?? "Runs that name no reference"),
    reference?.description && el("p", { class: "muted" }, reference.description),
    task.slice && el("dl", { class: "stats" }, sliceCells(task.slice).map(stat)),
    el("h3", {}, "The reference, and where the runs listed below leave it"),
    !reference && el("p", { class: "note" }, "The rules have no such reference."),
    path(reference?.steps ?? [], runs),
    el("h3", {}, all ? `${number(runs.length)}${all}` : count(runs.length, "run")),
    el("div", { id: "runs" }, paged(runs, 50, runLink)),
  ];
}

