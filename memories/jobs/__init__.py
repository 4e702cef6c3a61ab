"""Keeps the job queue. `scheduling` asks for background work, and `worker` does it."""

from memories.jobs.scheduling import Status, flush, is_owed, schedule, schedule_each, start_now, status

__all__ = ["Status", "flush", "is_owed", "schedule", "schedule_each", "start_now", "status"]
