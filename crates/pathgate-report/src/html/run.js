// A run: each call beside its step, with the value at fault marked where it first appeared.

function quoted(title, excerpts, id) {
  const parts = excerpts.map(([before, value, after]) => el("pre", {}, before, value && el("mark", {}, value), after));
  return el("div", { class: "quoted", id, tabindex: id && -1 }, el("small", {}, title), parts);
}

function firstSeen(call) {
  if (call.first_seen == null) return null;
  const where = call.first_seen ? `the result of call ${call.first_seen}` : "the user's words";
  const jump = el("button", { type: "button", class: "link" }, `Show the value in ${where}`);
  jump.addEventListener("click", () => byId(`seen-${call.first_seen}`)?.focus());
  return jump;
}

function callCell(call) {
  const argument = ([name, value]) => [
    el("dt", {}, name),
    el("dd", {}, isStop(call) && name === call.argument?.split(".")[0] ? el("mark", {}, value) : value),
  ];
  const isSource = call.result?.some(([, value]) => value);
  return [
    call.said && quoted("the user then said", call.said),
    el("div", { class: "row" }, muted(call.number), el("code", { class: "tool" }, call.tool), verdictBadge(call)),
    call.args.length > 0 && el("dl", { class: "args" }, call.args.map(argument)),
    isStop(call) && el("p", { class: "reason" }, prose(call.reason), " ", firstSeen(call)),
    call.result && quoted(isSource ? "result, where the value first appeared" : "result", call.result, `seen-${call.number}`),
    call.error != null && quoted("error", [[call.error, "", ""]]),
  ];
}

function runView(run, taskLink, position) {
  const steps = references.get(run.reference)?.steps ?? [];
  const stepCell = (at) => el("td", {}, at ? el("div", { class: "row top" }, muted(at), stepCard(steps[at - 1])) : muted("no step"));
  const called = new Set(run.calls.map((call) => call.step));
  const isWhole = run.calls.length === run.length;
  const uncalled = steps.map((step, at) => {
    if (called.has(at + 1) || !isWhole) return null;
    const remark = step.is_write && !step.is_optional ? badge("deny", "not called") : muted("not called, not required");
    return el("tr", {}, stepCell(at + 1), el("td", {}, remark));
  });
  const answer = (holds) => (holds ? "yes" : "no");
  const { comparison } = run;
  return [
    el("p", { class: "crumbs" }, "← ", taskLink(run.reference), muted(position)),
    el("h2", {}, badge(run.status), " ", run.origin),
    el("p", { class: "muted" }, [descriptions.get(run.group), ...run.labels.map(([name, value]) => `${name}: ${value}`)].join(" · ")),
    run.request.length > 0 && quoted("request", run.request, "seen-0"),
    el("table", { class: "calls" },
      el("thead", {}, el("tr", {}, el("th", { scope: "col" }, "reference"), el("th", { scope: "col" }, "run"))),
      el("tbody", {}, run.calls.map((call) => el("tr", { class: call.verdict }, stepCell(call.step), el("td", {}, callCell(call)))), uncalled)),
    run.length === 0 && el("p", { class: "note" }, "The trace has no tool calls."),
    !isWhole && el("p", { class: "note" }, `${number(run.length - run.calls.length)} of ${count(run.length, "call")} are left out.`),
    comparison && el("p", { class: "muted" },
      `Same sequence: ${answer(comparison.same_sequence)}. Covers in order: ${answer(comparison.covers_in_order)}. `,
      `Key arguments hit: ${answer(comparison.key_args_hit)}. ${count(comparison.extra_reads, "extra read")}, `,
      `${count(comparison.extra_writes, "extra write")}, ${count(comparison.missing_writes, "missing write")}.`),
  ];
}

