FOR_ANY_USER = {"GET /notebook-origins"}
FOR_ITS_OWNER = {"POST /notebooks/{notebook_id}/tickets"}
FOR_PROCESSES = {"POST /notebook-proxy/redemptions", "POST /notebook-proxy/entries", "POST /notebook-proxy/doors"}


def prepare(world):
    world.bodies["POST /notebooks/{notebook_id}/tickets"] = {}
