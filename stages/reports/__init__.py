"""Results and flags for people and programs: terminal, JSONL, CSV, XLSX and HTML."""

from stages.reports.formats import write_flags, write_results

__all__ = ["write_flags", "write_results"]
