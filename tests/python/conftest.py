import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite(
    "arrays", "calls", "group_routes", "groups", "oracle", "scatters", "support"
)

# The same examples on every run and machine, however slow.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
