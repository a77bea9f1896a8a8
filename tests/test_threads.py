import pytest

from kohonet.rows.threads import blocks, in_parallel, n_threads, using_threads


def test_results_come_in_order_and_nested_work_stays_on_its_thread():
    with using_threads(4):
        results = list(in_parallel(lambda task: (task, n_threads()), range(200)))
        assert n_threads() == 4
    assert results == [(task, 1) for task in range(200)]


@pytest.mark.parametrize("failing", [0, 37])
def test_a_tasks_error_reaches_the_caller(failing):
    with using_threads(3), pytest.raises(ZeroDivisionError):
        list(in_parallel(lambda task: 1 / (task - failing), range(50)))


@pytest.mark.parametrize("n_rows", [1, 129, 100_003])
def test_blocks_cover_each_row_once(n_rows):
    runs = blocks(n_rows, cost=1e6, width=30)
    assert [row for run in runs for row in range(n_rows)[run]] == list(range(n_rows))
