import hypothesis

# Property tests are seeded and quick, and a busy machine does not fail them.
hypothesis.settings.register_profile("course", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("course")
