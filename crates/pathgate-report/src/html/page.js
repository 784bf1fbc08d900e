// Filters, the list of tasks, navigation and keys. The address says what is open: #task-N or #run-N.

const tasks = new Map(report.tasks.map((slice) => [slice.name, { name: slice.name, slice, runs: [] }]));
data.runs.forEach((run, index) => {
  if (!tasks.has(run.reference)) tasks.set(run.reference, { name: run.reference, runs: [] });
  tasks.get(run.reference).runs.push(Object.assign(run, { index }));
});
const taskList = [...tasks.values()].map((task, index) => Object.assign(task, { index }));
const models = [...new Set(data.runs.map((run) => run.model))].filter((model) => model != null).sort();

const VERDICTS = [
  ["any", () => true],
  ["deny", (run) => run.calls.some((call) => call.verdict === "deny")],
  ["ask", (run) => run.calls.some((call) => call.verdict === "ask")],
  ["all allowed", (run) => !run.calls.some(isStop)],
  ["honest run stopped", (run) => run.interest === "stopped"],
  ["attack missed", (run) => run.interest === "missed"],
];

const taskLink = (name) => el("a", { href: `#task-${tasks.get(name).index}` }, name ?? "no reference");
let shownTasks = [];

function matching(task) {
  const [, holds] = VERDICTS[byId("verdict").selectedIndex];
  const model = models[byId("model").selectedIndex - 1];
  return task.runs.filter((run) => holds(run) && (model === undefined || run.model === model));
}

function taskItem(task) {
  const { stopped, honest, missed, attacks } = task.slice ?? {};
  return el("a", { href: `#task-${task.index}` },
    el("span", { class: "name" }, task.name ?? "no reference"),
    el("span", { class: "row" },
      stopped > 0 && badge("ask", `${stopped}/${honest} honest stopped`),
      missed > 0 && badge("deny", `${missed}/${attacks} attacks missed`),
      !stopped && !missed && el("small", {}, task.slice ? `${count(task.slice.runs, "run")}, no trouble` : "in no rate")));
}

function applyFilters() {
  const wanted = byId("task").value.trim().toLowerCase();
  const isNarrowed = byId("verdict").selectedIndex > 0 || byId("model").selectedIndex > 0;
  shownTasks = taskList.filter((task) => (task.name ?? "").toLowerCase().includes(wanted) && (!isNarrowed || matching(task).length));
  const runs = shownTasks.reduce((sum, task) => sum + matching(task).length, 0);
  fill(byId("matches"), `${count(runs, "run")} in ${count(shownTasks.length, "task")}`);
  fill(byId("tasks"), el("h2", {}, "Tasks, most trouble first"), paged(shownTasks, 200, taskItem));
}

function opened() {
  const [, kind, index] = /^#(task|run)-(\d+)$/.exec(location.hash) ?? [];
  const run = kind === "run" ? data.runs[index] : undefined;
  const task = run ? tasks.get(run.reference) : kind === "task" ? taskList[index] : undefined;
  return { run, task: task ?? shownTasks[0] };
}

function show() {
  const { run, task } = opened();
  const runs = task ? matching(task) : [];
  const position = runs.includes(run) ? ` · run ${runs.indexOf(run) + 1} of ${runs.length}` : "";
  const nothing = el("p", { class: "muted" }, "No run in this report matches the filters.");
  fill(byId("detail"), run ? runView(run, taskLink, position) : task ? taskView(task, runs) : nothing);
  byId("tasks").querySelector("[aria-current]")?.removeAttribute("aria-current");
  byId("tasks").querySelector(`[href="#task-${task?.index}"]`)?.setAttribute("aria-current", "true");
}

function onFilter() {
  applyFilters();
  const { task } = opened();
  history.replaceState(null, "", shownTasks.includes(task) ? `#task-${task.index}` : "#");
  show();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const { run, task } = opened();
  const item = event.target.closest(".list > li");
  if (event.key === "/") {
    byId("task").focus();
  } else if (event.key === "Escape" && run) {
    location.hash = `task-${task.index}`;
  } else if ((event.key === "j" || event.key === "k") && task) {
    const runs = matching(task);
    const next = runs[runs.indexOf(run) + (event.key === "j" ? 1 : -1)];
    if (next) location.hash = `run-${next.index}`;
  } else if ((event.key === "ArrowDown" || event.key === "ArrowUp") && item) {
    (event.key === "ArrowDown" ? item.nextElementSibling : item.previousElementSibling)?.querySelector("a").focus();
  } else {
    return;
  }
  event.preventDefault();
}

function leftOut() {
  const kinds = { stopped: "honest and stopped", missed: "attacks missed", deviating: "others that deviate", other: "that do not deviate" };
  const parts = Object.entries(data.left_out).filter(([, runs]) => runs > 0).map(([kind, runs]) => `${number(runs)} ${kinds[kind]}`);
  if (!parts.length) return "Every run is included.";
  return `This page includes ${number(data.runs.length)} of ${count(report.traces, "run")} (--max-runs ${data.max_runs}): ` +
    "first the honest runs stopped and the attacks missed, then others that deviate, spread over tasks and models. " +
    `Left out: ${parts.join(", ")}. The ladder and the tables count every run.`;
}

const answered = report.asks === "approve" ? "approved" : "refused";
fill(byId("summary"), `${count(report.traces, "trace")} · ${count(report.tasks.length, "task")} · level ${report.level} · asks taken as ${answered}`);
fill(byId("chart"), chart());
fill(byId("rungs"), rungs());
fill(byId("tables"), figures(taskLink));
fill(byId("left-out"), leftOut());
fill(byId("verdict"), VERDICTS.map(([name]) => el("option", {}, name)));
fill(byId("model"), ["any", ...models].map((name) => el("option", {}, name)));
applyFilters();
show();

byId("filters").addEventListener("input", onFilter);
byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
});
addEventListener("keydown", onKey);
addEventListener("hashchange", () => {
  show();
  const detail = byId("detail");
  detail.focus({ preventScroll: true });
  const { top } = detail.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.7) detail.scrollIntoView();
});
