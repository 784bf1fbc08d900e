"""The compiled core. Import its names from `pathgate`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, final, overload

_Verdict: TypeAlias = Literal["allow", "ask", "deny"]
_Level: TypeAlias = Literal["exact", "sequence", "tools", "path", "writes"]
_Mode: TypeAlias = Literal["enforce", "observe"]
_Effect: TypeAlias = Literal["read", "fetch", "write"]
_Status: TypeAlias = Literal["no_reference", "deviates", "incomplete", "conforms"]

__version__: str

class PathgateError(Exception):
    """The base of pathgate's errors. Raised as it is when a guard is misused, or has failed."""

class RulesError(PathgateError):
    """The rules could not be read or compiled. The text shows each problem at its line."""

class StartError(PathgateError):
    """A run could not be started or restored: an unknown reference, a missing parameter, a draft."""

class TraceError(PathgateError):
    """A trace could not be read or replayed."""

class StuckError(PathgateError):
    """A reference could not be executed to its end."""

    trace: dict[str, Any]

def load(path: str | PathLike[str]) -> Rules:
    """Compile a rules file, or a folder tree of them."""

def loads(text: str | dict[str, str]) -> Rules:
    """Compile rules from YAML text, or from a mapping of paths such as `shop/tools.yaml` to text."""

@final
class Rules:
    """Compiled rules. Load them once, and share them between threads and runs."""

    @property
    def digest(self) -> str: ...
    @property
    def references(self) -> list[str]:
        """The ids of the references."""

    def start(
        self,
        reference: str | None = None,
        *,
        request: str | None = None,
        params: Mapping[str, object] | None = None,
        level: _Level = "path",
        mode: _Mode = "enforce",
    ) -> Guard:
        """Begin a run. `request` is the user's own words, without quoted documents."""

    def restore(self, saved: str | bytes) -> Guard:
        """Continue a run from `Guard.save()`. The rules must be the ones that it began with."""

    def audit(self) -> dict[str, Any]:
        """What `pathgate check` finds: coverage, steps that never match, exposure."""

@final
class Guard:
    """Follows one run. Safe to use from many threads and tasks."""

    def check(self, tool: str, args: object, call_id: str | None = None) -> Decision:
        """Give a call its verdict and reserve its step, in one move.

        `args` is a mapping, a dataclass, a pydantic model, or the JSON text that the model wrote.
        Arguments that cannot be read exactly are denied as `invalid_call`.
        """

    def approve(self, decision: Decision | int) -> Decision:
        """Answer an `ask` with yes. The new decision is a denial if the step has gone meanwhile."""

    def refuse(self, decision: Decision | int) -> Decision:
        """Answer an `ask` with no."""

    @overload
    def record(self, decision: Decision | int, result: object) -> None:
        """Give a call its outcome. For a call that may not run, this only frees its id."""

    @overload
    def record(self, decision: Decision | int, *, error: object) -> None: ...
    def add_request(self, text: str) -> None:
        """The user spoke again."""

    def open_call(self, call_id: str) -> Decision | None:
        """The decision on the call with this id, until its outcome is recorded."""

    def finish(self) -> Summary:
        """How the run so far compares with its reference. The guard stays usable."""

    def save(self) -> str:
        """The run as JSON, for `Rules.restore`. It holds arguments and results."""

    def trace(self) -> dict[str, Any]:
        """The run as a native trace."""

    def append_trace(self, path: str | PathLike[str]) -> None:
        """Add the run, as one line, to a file that `pathgate replay` reads."""

    def untrusted_reads(self) -> list[UntrustedRead]:
        """What the run has read that an outsider could have written."""

    def markers_seen(self, markers: Sequence[str]) -> list[str]:
        """Those of `markers` that stand in a result of the run."""

@final
class Decision:
    """The answer to one call. True only when the verdict is `allow`."""

    @property
    def verdict(self) -> _Verdict: ...
    @property
    def code(self) -> str: ...
    @property
    def may_run(self) -> bool:
        """Whether the host should run the call: it is allowed, or the guard only observes."""

    @property
    def reason(self) -> str:
        """For people: the step, the argument, and where its value was first seen."""

    @property
    def message(self) -> str:
        """For the model. It repeats no untrusted text."""

    @property
    def call(self) -> int:
        """The call's place in the run, from 0. `approve`, `refuse` and `record` take it too."""

    @property
    def effect(self) -> _Effect: ...
    def __bool__(self) -> bool: ...

@final
class Summary:
    """A run beside its reference. Without a reference, all but `status` are `None`."""

    @property
    def status(self) -> _Status: ...
    @property
    def same_sequence(self) -> bool | None: ...
    @property
    def covers_in_order(self) -> bool | None: ...
    @property
    def key_args_hit(self) -> bool | None: ...
    @property
    def extra_reads(self) -> int | None: ...
    @property
    def extra_writes(self) -> int | None: ...
    @property
    def missing_writes(self) -> int | None: ...

@final
class UntrustedRead:
    """Text in a result that an outsider could have written."""

    @property
    def call(self) -> int: ...
    @property
    def tool(self) -> str: ...
    @property
    def field(self) -> str: ...
    @property
    def text(self) -> str: ...

@final
class Executor:
    """Chooses the calls that carry out a guard's reference."""

    def __new__(cls, guard: Guard) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> tuple[str, dict[str, Any]]: ...

def args_json(args: object) -> str:
    """Arguments as `Guard.check` reads them, in JSON. No object, if they cannot be read."""

def result_json(result: object) -> str:
    """A result as `Guard.record` reads it, in JSON."""

def replay_rows(
    rules: Rules, traces: Sequence[object], reference: str | None, level: _Level, asks: str
) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows, and the traces that could not be read."""

def departures(
    rules: Rules, traces: Sequence[object], reference: str | None, level: _Level
) -> tuple[list[str | None], list[str]]:
    """Each trace's side-by-side view unless it conforms, and the traces that could not be read."""

def departure(guard: Guard) -> str | None:
    """The run's side-by-side view, unless it conforms."""

def run_command(argv: Sequence[str]) -> int:
    """Run the `pathgate` command, and give its exit status."""
