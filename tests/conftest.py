import os

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.tier_matrix"]

# CI is seeded and quick; HYPOTHESIS_PROFILE=long searches at random.
common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=150, **common)
settings.register_profile("long", max_examples=10_000, **common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
