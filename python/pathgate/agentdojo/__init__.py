"""pathgate in AgentDojo: references for its tasks, and a guard for its pipelines."""

from pathgate.agentdojo.guarded import GuardedPipeline
from pathgate.agentdojo.references import answer_free_sources, imported_sources

__all__ = ["GuardedPipeline", "answer_free_sources", "imported_sources"]
