from modelyard_notebooks.notebooks.models.entries import Port, Ticket
from modelyard_notebooks.notebooks.models.git import GitAuthor, GitCredential
from modelyard_notebooks.notebooks.models.notebooks import KIND, Notebook, Reading, Stay
from modelyard_notebooks.notebooks.models.policy import Policy

__all__ = ["KIND", "GitAuthor", "GitCredential", "Notebook", "Policy", "Port", "Reading", "Stay", "Ticket"]
