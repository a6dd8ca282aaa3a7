"""Logging in."""

import os

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
# Cookies ignore ports, so a general name would collide with other Django sites on the same host.
SESSION_COOKIE_NAME = "modelyard_session"
ACCOUNT_ADAPTER = "modelyard.accounts.adapter.ClosedSignups"
ACCOUNT_LOGIN_METHODS = {"username"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
HEADLESS_ONLY = True
HEADLESS_CLIENTS = ["browser"]

# Logins are throttled by address, and behind a proxy everyone would share the proxy's.
ALLAUTH_TRUSTED_PROXY_COUNT = int(os.environ.get("MODELYARD_BEHIND_PROXY", "").lower() in ("1", "true", "yes"))

HOOKS = {
    "user_created": ["modelyard.teams.services.enrol"],
}
