import asyncio

import pytest

from modelyard_serving.gateway import patience


def test_a_wait_that_is_overdue_times_out_and_one_that_is_cancelled_stays_cancelled(monkeypatch):
    async def wait():
        limit = patience.Patience()
        with pytest.raises(TimeoutError):
            await limit.within(0, asyncio.Event().wait())
        assert await limit.within(100, asyncio.sleep(0.03, "in time")) == "in time"
        waiting = asyncio.create_task(limit.within(100, asyncio.Event().wait()))
        await asyncio.sleep(0)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting

    monkeypatch.setattr(patience, "_SWEEP_EVERY", 0.01)
    asyncio.run(wait())
