from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand

from memoryhub import environment
from privacy.links import create_link
from privacy.models import Link


class Command(BaseCommand):
    help = "Print a one-time link that creates the first administrator, or nothing if there is one."

    def handle(self, *args: Any, **options: Any) -> None:
        if not User.objects.filter(is_superuser=True, is_active=True).exists():
            base = settings.PUBLIC_URL or f"http://{environment.text('BIND', '127.0.0.1:8000')}"
            self.stdout.write(base + create_link(Link.Purpose.ADMINISTRATOR))
