"""The controller. `decide` and all that it calls are pure; `reading` and `loop` connect them to the database."""
