"""Celery's entry points. They carry ids, and each is safe to lose or to run twice."""

from typing import Any
from uuid import UUID

from celery import shared_task
from celery.signals import worker_ready
from django.db import connection

from memories.learning.nightly import schedule_nightly
from memories.recall.indexing import schedule_reembedding
from memories.worker import resend_due, work_lane


@shared_task
def work(vault_id: str, kind: str) -> None:
    work_lane(UUID(vault_id), kind)


@shared_task
def sweep() -> None:
    resend_due()


@shared_task
def nightly() -> None:
    schedule_nightly()


@worker_ready.connect
def notice_new_embedder(**kwargs: Any) -> None:
    schedule_reembedding()
    connection.close()
