from modelyard_serving.replica.batcher import MAX_BATCH_BYTES, Batcher


def filled(*requests, batcher=None):
    """Each request is its rows, or its rows, its size and whether it joins."""
    batcher = Batcher() if batcher is None else batcher
    for number, request in enumerate(requests):
        batcher.add(number, *(request if isinstance(request, tuple) else (request, 100, True)))
    return batcher


def batches(batcher):
    return [batcher.take()[0] for _ in iter(batcher.__len__, 0)]


def sizes_run(batcher, rows, seconds_for):
    filled(*[1] * rows, batcher=batcher)
    sizes = []
    while len(batcher):
        sizes.append(batcher.take()[1])
        batcher.ran(sizes[-1], seconds_for(sizes[-1]))
    return sizes


def experienced(seconds_for):
    batcher = Batcher()
    for rows in (1, 8, 64, 512):
        batcher.ran(rows, seconds_for(rows))
    return batcher


def test_rows_are_counted_and_no_request_is_split_or_overtaken():
    assert batches(filled(1)) == [[0]]
    assert batches(filled(300, 200, 12, 1, 512, 1)) == [[0, 1, 2], [3], [4], [5]]


def test_a_request_that_joins_nothing_runs_alone():
    assert batches(filled(1, 1, (1, 100, False), (1, 100, False), 1, 1)) == [[0, 1], [2], [3], [4, 5]]


def test_a_batch_is_bounded_in_bytes():
    assert batches(filled(*[(1, MAX_BATCH_BYTES // 2, True)] * 3)) == [[0, 1], [2]]


def test_a_slow_model_is_not_given_mostly_padding():
    def padded(rows):
        return 0.02 + 0.005 * next(size for size in (1, 8, 64, 512) if size >= rows)

    assert sizes_run(experienced(padded), 9, padded) == [8, 1]
    assert sizes_run(experienced(padded), 2, padded) == [1, 1]
    assert sizes_run(experienced(padded), 64, padded) == [64]


def test_a_model_whose_cost_is_for_each_call_gets_all_that_waits():
    assert sizes_run(experienced(lambda _: 0.1), 600, lambda _: 0.1) == [512, 88]


def test_one_stalled_run_does_not_keep_batches_small():
    batcher = experienced(lambda _: 1e-4)
    batcher.ran(32, 0.05)
    assert sizes_run(batcher, 32, lambda _: 1e-4) == [8] * 4
    assert [32] in [sizes_run(batcher, 32, lambda _: 1e-4) for _ in range(200)]
