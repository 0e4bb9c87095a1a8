import hypothesis

# Property tests are seeded and quick, and a busy machine does not fail them.
hypothesis.settings.register_profile("course", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("course")


def pytest_addoption(parser):
    parser.addoption(
        "--whole-workbook",
        action="store_true",
        help="grade every solution, starter and wrong answer, not only a sample",
    )
