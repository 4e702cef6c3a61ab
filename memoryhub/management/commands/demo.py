import secrets
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from memories import jobs
from memories.vaults.owners import account_vault
from memoryhub.demo import fill_account
from privacy.wipe import close_account

# No page sets a last name, so this tells our accounts from a person's of the same username.
MARK = "(invented sample)"


class Command(BaseCommand):
    help = "Make a sample account with a few weeks of invented chats, and print its password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--username", default="demo", help="default: %(default)s")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["username"]
        accounts = [_sample_account(name), _sample_account(f"{name}-teammate")]
        if accounts[0].pk and accounts[0].has_usable_password():
            self.stdout.write(
                f"The sample account {name} exists already, and was left as it is.\n"
                f"For a new password, run: memoryhub manage changepassword {name}"
            )
            return
        self.stdout.write("Playing a few weeks of invented chats through the pipeline...")
        user, teammate = map(_start_afresh, accounts)
        fill_account(user, teammate)
        # Last, so that an account with no password is one whose filling was cut short.
        password = secrets.token_urlsafe(12)
        user.set_password(password)
        user.save()
        status = jobs.status(account_vault(user))
        if status.pending or status.failed:
            self.stdout.write("Some background work has not finished. The Overview page says why.")
        self.stdout.write(
            f"The sample account is ready. Everyone and everything in it is invented.\n"
            f"Username: {name}\nPassword: {password}"
        )


def _sample_account(name: str) -> User:
    """Returns the one that is there, or an unsaved one."""
    user = User.objects.filter(username__iexact=name).first() or User(username=name, last_name=MARK)
    if user.last_name != MARK:
        raise CommandError(f"Someone has the username {name}. Choose another with --username.")
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise CommandError(f"--username: {' '.join(error.messages)}") from None
    return user


def _start_afresh(user: User) -> User:
    if user.pk:
        close_account(user)
    return User.objects.create_user(user.username, last_name=MARK)
