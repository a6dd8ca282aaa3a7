"""The trip to the provider and back. allauth speaks the protocol, and `accounts` decides who has arrived."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from modelyard.accounts import links
from modelyard.accounts.models import User
from modelyard.audit import services as audit
from modelyard.audit.trail import Target
from modelyard.core.errors import Refusal, Unavailable
from modelyard.sso import accounts
from modelyard.sso.claims import Claims, Turned

logger = logging.getLogger(__name__)

_PROVIDER = "oidc"
# A provider that is away, or whose answers are not OpenID Connect's. requests' errors are OSErrors.
_FAULTS = (OSError, ValueError, KeyError, TypeError, AttributeError)


class _Protocol(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return f"{links.site_url(request)}/sso/callback"


def start(request: HttpRequest, *, next_path: str, connect: User | None, invitation: str) -> str:
    """The provider's address, for the page to go to. A form could not: the content security policy forbids it."""
    provider = _Protocol(request, _PROVIDER).get_provider()
    provider.oauth2_adapter_class = _Protocol
    data = {"connect": connect.pk if connect else None, "invitation": invitation}
    try:
        return str(provider.redirect(request, "login", next_path, data).url)
    except _FAULTS as error:
        logger.warning("The single sign-on provider at %s cannot be used: %r", settings.OIDC_ISSUER, error)
        raise Unavailable(
            f"{settings.OIDC_NAME} does not answer as it should. The site's log has the cause."
        ) from error


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        return _back(request, Turned.FAILED)
    try:
        response: HttpResponse = OAuth2CallbackView.adapter_view(_Protocol(request, _PROVIDER))(request)
    except _FAULTS:
        logger.exception("Single sign-on failed.")
        return _back(request, Turned.FAILED)
    return response


class Provider(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, provider: str | None = None, client_id: str | None = None) -> list[Any]:
        app = SocialApp(
            provider="openid_connect",
            provider_id=_PROVIDER,
            name=settings.OIDC_NAME,
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={"server_url": settings.OIDC_ISSUER, "scope": settings.OIDC_SCOPES, "oauth_pkce_enabled": True},
        )
        return [app] if settings.OIDC_ISSUER else []

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        """Takes over once the provider has vouched for someone, before allauth matches or makes any account."""
        raise ImmediateHttpResponse(_arrive(request, sociallogin.account.extra_data, sociallogin.state))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str = "", exception: Exception | None = None, **context: Any
    ) -> NoReturn:
        if error == AuthError.CANCELLED:
            raise ImmediateHttpResponse(_back(request, Turned.CANCELLED))
        cause = exception or request.GET.get("error") or "this browser did not start it, or took too long"
        logger.warning("Single sign-on failed: %r", cause)
        raise ImmediateHttpResponse(_back(request, Turned.FAILED))


def _arrive(request: HttpRequest, answers: dict[str, Any], state: dict[str, Any]) -> HttpResponse:
    claims, data = None, state["data"]
    try:
        claims = Claims.read(answers)
        if data["connect"] and data["connect"] != request.user.pk:
            raise accounts.TurnedAway(Turned.FAILED)
        connect = request.user if data["connect"] and isinstance(request.user, User) else None
        user = accounts.admit(claims, connect=connect, invitation=data["invitation"])
    except (accounts.TurnedAway, Refusal) as error:
        reason = error.reason if isinstance(error, accounts.TurnedAway) else Turned.FAILED
        logger.warning("Single sign-on turned someone away: %s", error)
        audit.record_repeatable(None, "login.fail", Target("", f"{claims.username if claims else '?'} (SSO: {reason})"))
        return _back(request, reason)
    login(request, user)
    return HttpResponseRedirect(state["next"])


def _back(request: HttpRequest, reason: Turned) -> HttpResponse:
    """With a code, since text in an address would let anyone put words on the page."""
    return HttpResponseRedirect(f"{'/account/profile' if request.user.is_authenticated else '/login'}?sso={reason}")
