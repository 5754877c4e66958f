"""The files that describe a finished job: `--report` and `--trace`."""

from fastmr.result import Result


def _write_json(content: object, path: str) -> None:
    import json

    with open(path, "w", encoding="utf-8") as file:
        json.dump(content, file, indent=1)


def write_report(result: Result, seconds: float, path: str) -> None:
    phases = result.history.phases
    peaks: dict[str, int] = {}
    for task in (task for phase in phases for task in phase.tasks):
        peaks[task.worker] = max(peaks.get(task.worker, 0), task.peak_memory)
    report = {
        "seconds": seconds,
        "counters": result.counters,
        "step_counters": result.step_counters,
        "spill_bytes": result.counters["MAP_OUTPUT_MATERIALIZED_BYTES"],
        "peak_memory": sum(peaks.values()),
        "heaviest_keys": [{"key": key, "values": n} for n, key in result.history.heaviest_keys],
        "bad_records": [vars(error) for error in result.bad_records],
        "notes": result.notes,
        "reused_tasks": result.history.reused_tasks,
        "phases": [
            {
                "name": span.name,
                "seconds": span.end - span.start,
                "tasks": [
                    {"name": task.name, "seconds": task.end - task.start, "worker": task.worker}
                    for task in tasks
                ],
            }
            for span, tasks in phases
        ],
    }
    _write_json(report, path)


def write_trace(result: Result, path: str) -> None:
    """Chrome's trace event format: a track for the phases, and one for each worker."""
    spans = [span for phase, tasks in result.history.phases for span in (phase, *tasks)]
    origin = min((span.start for span in spans), default=0)
    tracks = {name: n for n, name in enumerate(dict.fromkeys(span.worker for span in spans), 1)}
    events: list[dict[str, object]] = [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": n, "args": {"name": name or "phases"}}
        for name, n in tracks.items()
    ]
    events += [
        {
            "ph": "X",
            "name": span.name,
            "pid": 1,
            "tid": tracks[span.worker],
            "ts": (span.start - origin) * 1e6,
            "dur": (span.end - span.start) * 1e6,
        }
        for span in spans
    ]
    _write_json({"traceEvents": events}, path)
