from tests.support.fixtures import PASSWORD

PUBLIC = {"GET /session", "POST /setup", "POST /login"}
FOR_ANY_USER = {"GET /me", "GET /me/project", "GET /tokens", "POST /tokens", "GET /projects", "POST /projects"}
FOR_ADMINS = {"GET /users", "POST /users"}
FOR_PROJECT_ADMINS = {"POST /projects/{project_id}/members", "DELETE /projects/{project_id}/members/{user_id}"}
FOR_ITS_USER = {"DELETE /tokens/{token_id}"}


def prepare(world):
    world.ids |= {"user_id": world.fixture("teammate").user.pk, "token_id": world.owner.user.tokens.get().pk}
    world.bodies["POST /users"] = {"username": "new", "password": PASSWORD}
    world.bodies["POST /projects/{project_id}/members"] = {"username": "tom"}
