"""Logging in."""

import os
import re

from modelyard.site import environment


def _flag(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes")


AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# Cookies ignore ports, so a general name would collide with other Django sites on the same host.
SESSION_COOKIE_NAME = "modelyard_session"
ACCOUNT_ADAPTER = "modelyard.accounts.adapter.Accounts"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
HEADLESS_ONLY = True
HEADLESS_CLIENTS = ["browser"]

# Logins are throttled by address, and behind a proxy everyone would share the proxy's.
ALLAUTH_TRUSTED_PROXY_COUNT = int(_flag("MODELYARD_BEHIND_PROXY"))
ACCOUNT_RATE_LIMITS = {"login_failed": "10/m/ip,5/5m/key", "reset_password": "20/h/ip,3/15m/key"}
# Attempts are counted here, so the counts are shared by web processes and outlast them. A full cache would forget some.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "modelyard_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
PASSWORD_RESET_TIMEOUT = 24 * 3600

SOCIALACCOUNT_ADAPTER = "modelyard.sso.flow.Provider"
OIDC_ISSUER = os.environ.get("MODELYARD_OIDC_ISSUER", "").strip().rstrip("/")
OIDC_CLIENT_ID = os.environ.get("MODELYARD_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("MODELYARD_OIDC_CLIENT_SECRET", "")
OIDC_NAME = os.environ.get("MODELYARD_OIDC_NAME") or "SSO"
OIDC_SCOPES = ["openid", "profile", "email", *os.environ.get("MODELYARD_OIDC_SCOPES", "").replace(",", " ").split()]
OIDC_GROUPS_CLAIM = os.environ.get("MODELYARD_OIDC_GROUPS_CLAIM") or "groups"
OIDC_ADMIN_GROUP = os.environ.get("MODELYARD_OIDC_ADMIN_GROUP", "")
OIDC_ADMIT_ALL = _flag("MODELYARD_OIDC_ADMIT_ALL")
# The provider's answers are trusted because of the connection that they come over.
if OIDC_ISSUER and not re.match(r"https://.|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)", OIDC_ISSUER):
    raise environment.StartupError("MODELYARD_OIDC_ISSUER must start with https://, unless it is on this machine.")
if bool(OIDC_ISSUER) != bool(OIDC_CLIENT_ID):
    raise environment.StartupError("Single sign-on needs both MODELYARD_OIDC_ISSUER and MODELYARD_OIDC_CLIENT_ID.")

# API views that are no GET, and still change nothing that concerns anyone but their caller.
UNAUDITED_VIEWS = r"preview_\w+|mark_notices_read"

# See `core.hooks`.
HOOKS = {
    "user_created": ["modelyard.teams.services.enrol"],
    # A user's role in some team has changed, or whether they are a site admin, or whether they are active.
    "standing_changed": [
        "modelyard.teams.invitations.revoke_unbacked",
        "modelyard.projects.departures.follow_user",
        "modelyard.cluster.departures.stop_unbacked_work",
    ],
    "member_removed": ["modelyard.projects.departures.unlist"],
    "team_deleting": ["modelyard.cluster.departures.require_idle", "modelyard.projects.departures.leave_team"],
    "node_removing": ["modelyard.volumes.services.require_no_folders"],
    "project_moving": ["modelyard.storage.moves.require_room"],
    "notebook_stopped": ["modelyard_training.tracking.services.runs.end_with"],
}
