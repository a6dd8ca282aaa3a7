"""Uploads and stored files."""

from modelyard.site import environment

MAX_UPLOAD_BYTES = round(environment.positive_number("MODELYARD_MAX_UPLOAD_MB", 1024) * 2**20)
