from django.urls import include, path, re_path

from modelyard.site import views
from modelyard.site.api import api
from modelyard.sso import flow as sso
from modelyard.usage.views import metrics

# Only the allauth routes that need no e-mail server are reachable.
urlpatterns = [
    path("healthz", views.health),
    path("metrics", metrics),
    path("api/v1/", api.urls),
    path("", include("modelyard_training.tracking.mlflow.server")),
    re_path(r"^_allauth/(?!browser/v1/(?:auth/login|auth/session|account/password/change)\Z)", views.not_found),
    path("sso/callback", sso.callback),
    path("_allauth/", include("allauth.headless.urls")),
    re_path(r"^(?:api|static)/", views.not_found),
    re_path(r"", views.application),
]

handler400 = views.bad_request
handler500 = views.server_error
