"""From a tensor program to machine code. `plan.py` lists the passes; each back end renders the plan that they make."""
