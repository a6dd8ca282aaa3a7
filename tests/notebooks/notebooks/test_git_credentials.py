import pytest

from modelyard.audit.models import Entry
from modelyard_notebooks.notebooks.models import GitCredential
from modelyard_notebooks.notebooks.services import git


def store(caller, host="git.example.com", token="first-token"):
    return caller.call("POST", "/git-credentials", {"host": host, "username": "me", "token": token})


def test_a_token_is_kept_encrypted_for_its_user_alone(owner, outsider):
    answers = [store(owner).json(), store(owner, token=" second-token\n").json(), owner.get("/git-credentials")]
    assert answers[2]["items"] == [answers[1]]
    assert "-token" not in str([answers, *GitCredential.objects.values(), *Entry.objects.values()])
    assert [each.token for each in git.reveal(owner.user)[0]] == ["second-token"]
    assert (git.reveal(outsider.user), outsider.get("/git-credentials")["count"]) == (([], []), 0)


def test_a_token_does_not_open_for_another_host_and_spoils_no_other(owner):
    store(owner), store(owner, "other.example.com")
    GitCredential.objects.filter(host="git.example.com").update(host="elsewhere.example.com")
    opened, (problem,) = git.reveal(owner.user)
    assert [each.host for each in opened] == ["other.example.com"]
    assert "elsewhere.example.com cannot be opened" in problem


def test_a_host_is_taken_as_people_write_it(owner):
    written = {
        "Git.Example.com": "git.example.com",
        "https://git.example.com:443/team/repo.git": "git.example.com",
        "git.example.com:8443": "git.example.com:8443",
        "http://10.0.0.7:3000/": "http://10.0.0.7:3000",
    }
    assert {host: store(owner, host).json()["host"] for host in written} == written


@pytest.mark.parametrize(
    ("host", "token", "cause"),
    [
        ("git@example.com:a/b", "t", "name of a host"),
        ("example.com:99999", "t", "name of a host"),
        ("example.com", "t\nhost=other", "line breaks"),
        ("example.com", " ", "token"),
    ],
)
def test_what_git_would_misread_is_refused(owner, host, token, cause):
    refused = store(owner, host, token)
    assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)


def test_commits_bear_the_accounts_name_until_another_is_chosen(owner):
    def change(**body):
        return owner.call("PATCH", "/me/git-author", body).json()

    assert owner.get("/me/git-author") == {"name": "olive", "email": ""}
    change(name="Olive Ó", email="olive@example.com")
    assert change(name="") == {"name": "olive", "email": "olive@example.com"}
    assert "email address" in change(email="olive")["detail"]
    assert "line breaks" in change(name="a\n[core]")["detail"]
