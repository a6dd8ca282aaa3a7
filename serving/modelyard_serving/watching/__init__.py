"""What people see of an endpoint's traffic: its measurements, captured requests and drift."""
