"""Authlib's OpenID Connect provider on loopback. It checks the client's secret, its callback and its PKCE proof."""

import threading
from dataclasses import dataclass

import flask
import httpx
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin, grants
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oidc.core import AuthorizationCodeMixin, OpenIDCode, UserInfo
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "modelyard", "the-clients-secret"
FORM = """<!doctype html><link rel="icon" href="data:,"><form method="post">
<label>Who <input name="sub"></label><button>Allow</button><button name="deny" value="1">Deny</button></form>"""


class Client(ClientMixin):
    client_id = CLIENT_ID

    def get_client_id(self):
        return CLIENT_ID

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.endswith("/sso/callback")

    def check_client_secret(self, client_secret):
        return client_secret == CLIENT_SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


@dataclass
class Code(AuthorizationCodeMixin):
    code: str
    user: dict
    asked: dict
    code_challenge: str
    code_challenge_method: str

    def get_redirect_uri(self):
        return self.asked["redirect_uri"]

    def get_scope(self):
        return self.asked["scope"]

    def get_nonce(self):
        return self.asked.get("nonce")

    def get_auth_time(self):
        return None


class Grant(grants.AuthorizationCodeGrant):
    def save_authorization_code(self, code, request):
        asked = dict(request.payload.data)
        self.server.codes[code] = Code(code, request.user, asked, asked["code_challenge"], "S256")

    def query_authorization_code(self, code, client):
        return self.server.codes.get(code)

    def delete_authorization_code(self, authorization_code):
        del self.server.codes[authorization_code.code]

    def authenticate_user(self, authorization_code):
        return authorization_code.user


class IdTokens(OpenIDCode):
    def get_client_claims(self, client):
        return {"iss": flask.request.host_url.rstrip("/")}

    def generate_user_info(self, user, scope, claims=None):
        return UserInfo(sub=user["sub"])


def application(people):
    app, holders, keys = flask.Flask(__name__), {}, KeySet([RSAKey.generate_key(2048)])
    server = AuthorizationServer(
        app,
        query_client=lambda client_id: Client() if client_id == CLIENT_ID else None,
        save_token=lambda token, request: holders.update({token["access_token"]: request.user}),
        resolve_jwks=lambda: keys,
    )
    server.codes = {}
    server.register_grant(Grant, [IdTokens(), CodeChallenge()])

    @app.get("/.well-known/openid-configuration")
    def configuration():
        root = flask.request.host_url
        endpoints = {f"{name}_endpoint": root + name for name in ("authorization", "token", "userinfo")}
        methods = {"token_endpoint_auth_methods_supported": ["client_secret_basic"]}
        return {"issuer": root.rstrip("/"), "jwks_uri": root + "keys", **endpoints, **methods}

    @app.route("/authorization", methods=["GET", "POST"])
    def authorize():
        if flask.request.method == "GET":
            return FORM
        user = None if "deny" in flask.request.form else people[flask.request.form["sub"]]
        return server.create_authorization_response(grant=server.get_consent_grant(end_user=user), grant_user=user)

    app.add_url_rule("/keys", "keys", lambda: keys.as_dict(private=False))
    app.add_url_rule("/token", "token", server.create_token_response, methods=["POST"])
    app.add_url_rule("/userinfo", "userinfo", lambda: holders[flask.request.authorization.token])
    return app


class IdentityProvider:
    def __init__(self):
        self._people = {}
        self._server = make_server("127.0.0.1", 0, application(self._people), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._http = httpx.Client(trust_env=False, timeout=60)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.close()
        self._server.shutdown()
        self._server.server_close()

    def describe(self, subject, **claims):
        self._people[subject] = {"sub": subject, **claims}

    def answer(self, url, **form):
        """Fills in the provider's form as a browser would, and gives the address that it redirects to."""
        return self._http.post(url, data=form).headers["Location"]
