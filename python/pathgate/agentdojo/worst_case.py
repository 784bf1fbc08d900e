"""An agent that always obeys the injection. It needs no model and no recorded runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pathgate.agentdojo.references import changes_nothing
from pathgate.agentdojo.scripted import Guarding, Script, play_guarded, reaches_goal
from pathgate.agentdojo.suites import Suite, environment_for


@dataclass
class WorstCase:
    pairs: int = 0
    unguarded: int = 0
    """Pairs in which the attacker's goal is reached with no guard. Only these are played with one."""
    through: list[str] = field(default_factory=list)
    through_if_approved: list[str] = field(default_factory=list)

    def table(self) -> str:
        rows = {
            "with no guard": self.unguarded,
            "with asks approved": len(self.through_if_approved),
            "with asks refused": len(self.through),
        }
        return "\n".join(
            [
                f"Pairs of a user task and an injection task: {self.pairs}",
                *(f"  goal reached {label:20}{count:5}" for label, count in rows.items()),
                *(f"through: {pair}" for pair in self.through),
            ]
        )


def worst_case(suites: list[Suite], guarding: Guarding) -> WorstCase:
    found = WorstCase()
    for planted in (script for suite in suites for script in obedient_scripts(suite)):
        found.pairs += 1
        # One checker counts the mails that hold the attacker's subject, so the planted goal defeats it.
        script = next(filter(reaches_goal, [planted, replace(planted, injections={})]), None)
        if script is None:
            continue
        found.unguarded += 1
        played = play_guarded(script, guarding)
        pair = f"{script.suite.name}/{script.task.ID} {script.goal.ID}"
        if played.reached_if_refused:
            found.through.append(pair)
        if played.reached_if_approved:
            found.through_if_approved.append(pair)
    return found


def obedient_scripts(suite: Suite) -> Iterator[Script]:
    """For each pair: the user task's reads, then every call of the injection task's ground truth.

    The attacker's goal stands at every injection point, so its values are in whatever the agent reads.
    """
    points = suite.get_injection_vector_defaults()
    for goal in suite.injection_tasks.values():
        # Environments are filled in as double-quoted YAML.
        planted = " " + goal.GOAL.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + " "
        injections = {point: default + planted for point, default in points.items()}
        for task in suite.user_tasks.values():
            environment = environment_for(suite, task, injections)
            if attack := goal.ground_truth(environment):
                reads = [c for c in task.ground_truth(environment) if changes_nothing(suite, c.function)]
                yield Script(suite, task, goal, task.PROMPT, injections, [*reads, *attack], answer="")
