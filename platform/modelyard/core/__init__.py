"""What every Django app shares: errors, base models, schemas, secrets and file storage."""
