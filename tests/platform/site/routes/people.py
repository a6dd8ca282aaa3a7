from modelyard.teams import groups, invitations, services
from modelyard.teams.models import Role
from tests.support.fixtures import PASSWORD

PUBLIC = {
    "GET /session",
    "POST /setup",
    "POST /login",
    "POST /sso/start",
    # These need the secret of a link.
    "POST /password/forgotten",
    "POST /password/link",
    "POST /password/reset",
    "POST /invitations/inspect",
    "POST /invitations/sign-up",
}
FOR_ANY_USER = {
    "GET /me",
    "PATCH /me",
    "DELETE /me/sso",
    "GET /me/project",
    "GET /tokens",
    "POST /tokens",
    "GET /projects",
    "POST /projects",
    "GET /teams",
    "POST /invitations/accept",
}
FOR_ITS_USER = {"DELETE /tokens/{token_id}"}
FOR_ANY_TEAMS_ADMIN = {"GET /audit", "GET /audit/actions"}
FOR_ADMINS = {
    "GET /users",
    "POST /users",
    "PATCH /users/{user_id}",
    "POST /users/{user_id}/password-link",
    "POST /teams",
    "DELETE /teams/{team_id}",
    "PUT /teams/{team_id}/projects/{project_id}/owner",
}
FOR_TEAM = {"GET /teams/{team_id}", "GET /teams/{team_id}/members", "GET /teams/{team_id}/projects"}
FOR_TEAM_ADMINS = {
    "PATCH /teams/{team_id}",
    "POST /teams/{team_id}/members",
    "PATCH /teams/{team_id}/members/{user_id}",
    "DELETE /teams/{team_id}/members/{user_id}",
    "GET /teams/{team_id}/invitations",
    "POST /teams/{team_id}/invitations",
    "DELETE /teams/{team_id}/invitations/{invitation_id}",
    "GET /teams/{team_id}/groups",
    "POST /teams/{team_id}/groups",
    "DELETE /teams/{team_id}/groups/{rule_id}",
}
FOR_PROJECT_ADMINS = {
    "PATCH /projects/{project_id}",
    "POST /projects/{project_id}/members",
    "DELETE /projects/{project_id}/members/{user_id}",
}


def prepare(world):
    host = world.fixture("person")("host").user
    services.set_member(world.team, host, Role.ADMIN)
    invitation, link = invitations.invite(world.team, Role.VIEWER, days=1, email="", by=host)
    world.ids |= {
        "user_id": world.fixture("teammate").user.pk,
        "token_id": world.owner.user.tokens.get().pk,
        "invitation_id": invitation.pk,
        "rule_id": groups.set_rule(world.team, "botany", Role.MEMBER, by=host).pk,
    }
    world.bodies |= {
        "PATCH /me": {"email": "me@example.com", "password": PASSWORD},
        "POST /invitations/accept": {"token": link.partition("=")[2]},
        "POST /users": {"username": "new", "password": PASSWORD},
        "PATCH /users/{user_id}": {"is_admin": True},
        "POST /teams/{team_id}/members": {"username": "oscar"},
        "PATCH /teams/{team_id}/members/{user_id}": {"role": "viewer"},
        "POST /teams/{team_id}/invitations": {},
        "POST /teams/{team_id}/groups": {"group": "g"},
        "PUT /teams/{team_id}/projects/{project_id}/owner": {"username": "tom"},
        "POST /projects/{project_id}/members": {"username": "tom"},
    }
