"""The same as Executor.java, on pyxxl."""

import asyncio
import sys

from pyxxl import ExecutorConfig, PyxxlRunner
from pyxxl.ctx import g

admin, token, port, folder = sys.argv[1:]
runner = PyxxlRunner(
    ExecutorConfig(
        xxl_admin_baseurl=f"{admin}/api/",
        access_token=token,
        executor_app_name="shop",
        executor_listen_host="127.0.0.1",
        executor_listen_port=int(port),
        executor_url=f"http://127.0.0.1:{port}",
        executor_log_path=f"{folder}/executor.log",
        log_local_dir=folder,
    )
)


@runner.register(name="work")
async def work():
    argument = g.xxl_run_data.executorParams
    run = f"{argument} {g.xxl_run_data.broadcastIndex}/{g.xxl_run_data.broadcastTotal}"
    print("began", run, flush=True)
    g.logger.info("对账 %s", run)
    for line in range({"long": 1500, "huge": 900}.get(argument, 0)):
        g.logger.info(f"line {line + 1}" if argument == "long" else '"' * 3000)
    if argument == "fail":
        raise RuntimeError("The books do not balance")
    try:
        if argument.startswith("hang"):
            await asyncio.sleep(600)
    finally:
        print("ended", run, flush=True)
    return "closed 12"


runner.run_executor()
