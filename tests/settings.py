"""The site's settings, with a data folder that lasts as long as the tests."""

import atexit
import os
import shutil
import tempfile

_data_dir = tempfile.mkdtemp(prefix="modelyard-tests-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
os.environ["MODELYARD_DATA_DIR"] = _data_dir
os.environ["MODELYARD_SECRET_KEY"] = "only-for-tests"
# A developer's own servers are never touched: PostgreSQL is used only when a test has started one.
os.environ["MODELYARD_DATABASE_URL"] = os.environ.get("MODELYARD_TEST_DATABASE_URL", "")
os.environ["MODELYARD_BROKER_URL"] = ""

from modelyard.site.settings import *  # noqa: E402, F403
from modelyard.site.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # On disk, so that threads lock it as processes do.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data_dir}/test.sqlite3"}
