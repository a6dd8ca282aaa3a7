from modelyard.accounts.services.setup import complete_setup, create_first_admin, issue_setup_link
from modelyard.accounts.services.tokens import create_token, revoke_token, use_token
from modelyard.accounts.services.users import create_user, find_active, update_user

__all__ = [
    "complete_setup",
    "create_first_admin",
    "create_token",
    "create_user",
    "find_active",
    "issue_setup_link",
    "revoke_token",
    "update_user",
    "use_token",
]
