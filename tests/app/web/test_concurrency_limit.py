import asyncio

from app.web import concurrency_limit


def test_only_a_few_reads_run_at_once_and_a_stuck_one_holds_up_nothing_for_long(monkeypatch):
    async def scenario():
        started, stuck = [], asyncio.Event()

        async def app(scope, receive, send):
            started.append(scope["path"])
            if scope["path"] == "/download":
                await send({})
            await stuck.wait()

        async def ask(*paths, method="GET"):
            for path in paths:
                tasks.append(asyncio.create_task(guarded({"method": method, "path": path}, None, send)))
            for _ in range(5):
                await asyncio.sleep(0)

        async def send(message):
            pass

        guarded, tasks = concurrency_limit.ConcurrencyLimit(app), []
        await ask(*["/download"] * 6, *["/page"] * 6, "/healthz")
        await ask("/upload", method="POST")
        assert started == [*["/download"] * 6, *["/page"] * 4, "/healthz", "/upload"]
        while started.count("/page") < 6:
            await asyncio.sleep(0.01)
        stuck.set()
        await asyncio.gather(*tasks)

    monkeypatch.setattr(concurrency_limit, "_SLOT_SECONDS", 0.3)
    asyncio.run(asyncio.wait_for(scenario(), 60))
