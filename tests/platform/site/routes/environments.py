_ALL = "/projects/{project_id}/environments"


def prepare(world):
    body = {"name": "e", "requirements": ["numpy"]}
    made = world.owner.post(_ALL.format(project_id=world.project.pk), **body | {"name": "kept"})
    world.ids["environment_id"] = made["id"]
    world.bodies |= {
        f"POST {_ALL}": body,
        f"PUT {_ALL}/{{environment_id}}": body,
        f"POST {_ALL}/{{environment_id}}/builds": {},
    }
