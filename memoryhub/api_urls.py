from django.urls import URLPattern, path, re_path

from memoryhub.api import api, unknown_route, with_json_errors

_routes, _app_name, _namespace = api.urls
for _route in _routes:
    if isinstance(_route, URLPattern):
        _route.callback = with_json_errors(_route.callback)

urlpatterns = [
    path("api/v1/", (_routes, _app_name, _namespace)),
    re_path(r"^api/v1(?:/|$)", with_json_errors(unknown_route)),
]
