from ninja import Router

# One for all the modules, since a path whose methods lay in two routers would answer only those of the first.
router = Router(tags=["tracking"])
