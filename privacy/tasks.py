from celery import shared_task

from privacy.retention import schedule_expiry


@shared_task
def expire() -> None:
    schedule_expiry()
