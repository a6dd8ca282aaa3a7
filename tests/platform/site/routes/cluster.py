FOR_ADMINS = {"GET /nodes"}
