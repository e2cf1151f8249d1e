import pytest


@pytest.fixture
def run(pytester):
    pytester.makeini(
        "[pytest]\nmarkers =\n model\n slow\n quick\nasyncio_default_fixture_loop_scope = function"
    )
    return lambda *options: pytester.runpytest_inprocess("-p", "tests.checks", *options)


def test_only_expected_skips_pass_when_strict(pytester, run):
    pytester.makepyfile(
        test_module="import pytest; pytest.importorskip('no_such_package')",
        test_functions="""
        import pytest
        def test_expected(): pytest.skip("../shared is absent")
        def test_unexpected(): pytest.skip("Chromium is not installed")
        @pytest.mark.skipif(True, reason="Tesseract is not installed")
        def test_marked(): pass
        """,
    )
    run().assert_outcomes(skipped=4)
    run("--strict-skips", "--continue-on-collection-errors").assert_outcomes(skipped=1, failed=1, errors=2)


@pytest.mark.model
def test_a_test_that_uses_a_model_must_say_so(pytester, run):
    pytester.makepyfile("""
        import pytest
        from vera_retriever.model.loading import shared
        @pytest.mark.model
        def test_marked(): shared("stand-in", object)
        def test_unmarked_though_it_is_loaded(): shared("stand-in", object)
        @pytest.mark.slow
        def test_slow(): pass
        def test_plain(): pass
    """)
    run().assert_outcomes(passed=3, failed=1)
    run("-m", "quick").assert_outcomes(passed=1, failed=1, deselected=2)
