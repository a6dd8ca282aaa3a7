"""The long-lived part of a node: it starts, watches and relays for the processes of its workloads."""
