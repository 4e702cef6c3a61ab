from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from memories.errors import RequestError
from memories.learning.relearning import start_relearning
from memories.models import App, Vault
from memories.vaults.owners import vault_access


class Command(BaseCommand):
    help = "Learn again from stored conversations. A running server does the work in the background."

    def add_arguments(self, parser: CommandParser) -> None:
        whose = parser.add_mutually_exclusive_group(required=True)
        whose.add_argument("--user", help="this account's vault")
        whose.add_argument("--app", help="the vaults of this service's end users")
        whose.add_argument("--all", action="store_true", help="every vault")

    def handle(self, *args: Any, **options: Any) -> None:
        vaults = Vault.objects.filter(erased_at=None)
        if options["user"] is not None:
            if not User.objects.filter(username__iexact=options["user"]).exists():
                raise CommandError(f"Nobody has the username {options['user']!r}.")
            vaults = vaults.filter(owner__username__iexact=options["user"])
        elif options["app"] is not None:
            if not App.objects.filter(name=options["app"], owner=None).exists():
                raise CommandError(f"No service is called {options['app']!r}.")
            vaults = vaults.filter(app__name=options["app"])
        counts, skipped = [], 0
        for vault in vaults.iterator():
            try:
                counts.append(start_relearning(vault_access(vault)))
            except RequestError:
                skipped += 1
        self.stdout.write(
            f"Messages to read again: {sum(counts)}. Vaults: {len(counts)}. Skipped as paused: {skipped}."
        )
