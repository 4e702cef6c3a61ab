"""Takes an upload in, and removes it. Its folder is under the vault's, which a wipe removes."""

import json
import shutil
import time
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils.translation import gettext

from memories import jobs
from memories.errors import ConflictError
from memories.models import Job
from memories.vaults.access import Access, Permission, find
from memories.vaults.access_log import log_access
from memories.vaults.locking import locked
from privacy.importing import limits
from privacy.importing.readers.archives import open_members
from privacy.importing.report import Unreadable
from privacy.models import Import

UPLOAD, OPTIONS = "upload", "options.json"
_ORPHAN_SECONDS = 3600


def imports_in_reach(access: Access) -> QuerySet[Import]:
    return Import.objects.filter(vault=access.vault, space__in=access.spaces())


def start_import(access: Access, upload: "UploadedFile[bytes]", person: str = "") -> Import:
    """`person` picks one user id from a file that holds the memories of several people."""
    access.require(Permission.WRITE)
    _check_room(access, upload)
    record = Import(vault=access.vault, space=access.space, confined=access.is_confined)
    folder = upload_folder(access.vault.id, record.id)
    try:
        _save(folder, upload, person)
        with open_members(folder / UPLOAD, ""):
            pass  # an archive past the limits is refused now, from its directory alone
        with locked(access.vault) as vault:
            find(access.spaces(), access.space.id)
            record.save()
            jobs.schedule(vault, Job.Kind.IMPORT, record.id, bulk=True)
            log_access(access, "import", record.id)
    except BaseException:
        remove_upload(access.vault.id, record.id)
        raise
    return record


def upload_folder(vault_id: UUID, import_id: UUID) -> Path:
    return Path(settings.UPLOAD_DIR) / str(vault_id) / str(import_id)


def remove_upload(vault_id: UUID, import_id: UUID) -> None:
    """Also removes what a crash left of the vault's earlier uploads."""
    folder = upload_folder(vault_id, import_id)
    shutil.rmtree(folder, ignore_errors=True)
    waiting = Import.objects.filter(vault_id=vault_id, status=Import.Status.PENDING)
    for other in folder.parent.glob("*"):
        if _is_old(other) and other.name not in map(str, waiting.values_list("id", flat=True)):
            shutil.rmtree(other, ignore_errors=True)


def _is_old(folder: Path) -> bool:
    try:
        return folder.stat().st_mtime < time.time() - _ORPHAN_SECONDS
    except FileNotFoundError:
        return False


def _check_room(access: Access, upload: "UploadedFile[bytes]") -> None:
    if not upload.size:
        raise Unreadable("empty")
    if upload.size > limits.MAX_UPLOAD:
        raise Unreadable("too_large")
    if access.vault.paused:
        raise ConflictError(gettext("Memory is paused, so nothing would be learned. Resume it, then import."))
    if Import.objects.filter(vault=access.vault, status=Import.Status.PENDING).count() >= limits.MAX_WAITING:
        raise ConflictError(
            gettext("%d imports are waiting already. Try again when one has ended.") % limits.MAX_WAITING
        )


def _save(folder: Path, upload: "UploadedFile[bytes]", person: str) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Until it is stored, the text in here has not passed redaction.
    folder.mkdir(mode=0o700)
    options = {"suffix": Path(upload.name or "").suffix.lower()[:12], "person": person.strip()}
    (folder / OPTIONS).write_text(json.dumps(options))
    with (folder / UPLOAD).open("wb") as file:
        file.writelines(upload.chunks())
