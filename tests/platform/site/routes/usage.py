# Each takes `?team=`, which tests/platform/usage/test_privacy.py tries.
FOR_ANY_USER = {
    "GET /usage",
    "GET /usage.csv",
    "GET /usage/forecasts",
    "GET /usage/history",
    "GET /usage/idle",
    "GET /usage/legend",
    "GET /usage/running",
}
