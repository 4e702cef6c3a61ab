from django.urls import path

from privacy.staff.views import audit_log, content, entry, erasures, health, people, quality

urlpatterns = [
    path("", health.show_health, name="staff"),
    path("jobs/retry/", health.retry, name="staff_retry_all"),
    path("jobs/<uuid:id>/retry/", health.retry, name="staff_retry"),
    path("people/", people.list_accounts, name="staff_people"),
    path("end-users/", people.list_end_users, name="staff_end_users"),
    path("people/<str:owner_ref>/", people.show_person, name="staff_person"),
    path("people/<str:owner_ref>/role/", people.set_role, name="staff_role"),
    path("people/<str:owner_ref>/reset-link/", people.reset_link, name="staff_reset_link"),
    path("people/<str:owner_ref>/audit/", quality.audit, name="staff_audit"),
    path("people/<str:owner_ref>/rescan/", quality.rescan, name="staff_rescan"),
    path("people/<str:owner_ref>/wipe/", erasures.wipe_vault, name="staff_wipe"),
    path("people/<str:owner_ref>/grant/", content.ask_for_grant, name="staff_grant"),
    path("grants/<uuid:id>/", content.read, name="staff_read"),
    path("grants/<uuid:id>/end/", content.end, name="staff_grant_end"),
    path("grants/<uuid:id>/memories/<uuid:memory_id>/forget/", content.forget, name="staff_forget"),
    path("quality/", quality.show_quality, name="staff_quality"),
    path("quality/audit/", quality.audit, name="staff_audit_all"),
    path("quality/rescan/", quality.rescan, name="staff_rescan_all"),
    path("erasures/", erasures.list_erasures, name="staff_erasures"),
    path("erasures/<uuid:id>/", erasures.show_erasure, name="staff_receipt"),
    path("links/", entry.list_links, name="staff_links"),
    path("links/<uuid:id>/withdraw/", entry.withdraw, name="staff_link_withdraw"),
    path("keys/", entry.list_service_keys, name="staff_keys"),
    path("keys/<uuid:id>/revoke/", entry.revoke, name="staff_key_revoke"),
    path("log/", audit_log.show_log, name="staff_log"),
    path("log/export/", audit_log.export_log, name="staff_log_export"),
]
