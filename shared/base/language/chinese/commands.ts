export const commands = {
  'The command is refused: it was sent over {retention} ago, so Belfry cannot know whether it was applied before':
    '命令被拒绝：它发送于 {retention} 之前，Belfry 无法知道它是否执行过',
  '"{commandId}" was used before for another command; use a new id': '“{commandId}”已用于另一条命令；请换一个 ID',
  'Belfry could not apply this command ({error})': 'Belfry 无法执行这条命令（{?error}）',
  "is a worker's, and cannot save or replace a job of the built-in handler {handler}":
    '是执行器的令牌，不能保存或替换使用内置处理器 {handler} 的任务',
  "is not an admin's, and this {handler} job would have its worker's own rights":
    '不是管理员的令牌，而这个 {handler} 任务会拥有执行器自身的权限',
  'there is no calendar of your own named "{name}"': '没有名为“{name}”的自定义日历',
  'change the jobs that use this calendar first: {users}': '请先修改使用这个日历的任务：{users}',
  'These jobs run after it, and will wait in vain: {children}': '这些任务在它之后运行，将一直等不到它：{children}',
  'It is BELFRY_ALERT_CHANNEL, which gets the alerts of every job that names no channel':
    '它是 BELFRY_ALERT_CHANNEL，所有未指定渠道的任务的告警都发往这里',
  'It runs without its parents, which did not end as it needs': '它的上游任务没有按要求结束，它将不等上游直接运行',
  'makes a cycle: {value}; remove one of its links': '形成了循环：{value}；请去掉其中一条依赖',
  'cannot be businessDate, because {why}': '不能是 businessDate，因为{+why}',
  'by {actor} at {now}: {reason}': '操作人 {actor}，时间 {now}，原因：{reason}',
  'by {actor} at {now}': '操作人 {actor}，时间 {now}',
  'The job was created stopped {actor}': '任务创建时即为停止状态。{+actor}',
  '"{key}" is taken; edit that job, or use PUT': '“{key}”已被占用；请编辑那个任务，或使用 PUT',
  'needs BELFRY_SCHEMA_REGISTRY_URL; set it for the schedulers and the API':
    '需要 BELFRY_SCHEMA_REGISTRY_URL；请为调度器和 API 设置它',
  'is built in, and can only be stopped, started and reset': '是内置任务，只能停止、启动和重置',
  'It stays stopped': '它仍保持停止',
  'It keeps the cron {cron}, which was set after it was registered': '它保留注册之后设置的 cron {cron}',
  'Its trigger has changed, and replaces the cron {cronBefore}, which had been set since':
    '它的触发器已修改，取代了后来设置的 cron {cronBefore}',
  'The job was stopped {actor}': '任务已停止。{+actor}',
  'has no breaker to reset': '没有可重置的熔断器',
  'The job was deleted {note}': '任务已删除。{+note}',
  'runs on an event trigger; use add to put it on a cron': '使用 event 触发器；要改为 cron，请用 add',
  'runs on an after trigger; use add to put it on a cron': '使用 after 触发器；要改为 cron，请用 add',
  'The command {message}': '命令{+message}',
  'No active token has the command topic {topic}': '没有哪个有效令牌使用命令主题 {topic}',
  'does not reach all the jobs that run after this one': '不能访问此任务的全部下游任务',
  'covers over {backfillSlots} keys or {backfillRuns} runs; split the range':
    '涉及超过 {backfillSlots} 个键或 {backfillRuns} 个运行；请拆分范围',
  '{job} is {state}, so its runs wait until you start it': '{job} {*state}，它的运行要等你启动它之后才会执行',
  '{job} waits for {job2}, which has not run for {runKey}': '{job} 在等待 {job2}，而后者还没有 {runKey} 的运行',
  'is older than the {retention} of history, wholly or in part, so its runs are not known':
    '全部或部分早于 {retention} 的历史保留期，无法知道当时的运行',
  'Use the run command, with a businessDate': '请使用 run 命令，并给出 businessDate',
  'follows the {source} "{runKey}" of {job}': '跟随 {job} 的{*source}“{runKey}”',
  'Set the timer again, with rearm': '请加上 rearm 重新设置定时器',
  'Re-run the job that spawned it': '请重跑派生它的任务',
  'runs on events, which are not run again by date; retry its runs, or use run':
    '由事件触发，事件不能按日期重跑；请重试它的运行，或使用 run',
  'has no run to repeat, and its slots, if any, are still in the future': '没有可重复的运行，即使有触发时间也还未到',
  'Spawned runs are repeated by a re-run of the job that spawned them': '要重复派生的运行，请重跑派生它们的任务',
  'has not ended for {businessDate}: run {id} is {state}': '在 {businessDate} 尚未结束：运行 {id} 的状态是“{*state}”',
  'Wait for it, or cancel it': '请等它结束，或取消它',
  'must be "{job}", the job of run {id}': '必须是“{job}”，即运行 {id} 所属的任务',
  'This key already has a run; retry that run, or give another key': '这个键已有运行；请重试那个运行，或换一个键',
  'It does not stand in for a slot, so a job that joins by date does not count it':
    '它不代替任何触发时间，因此按日期汇合的下游任务不会计入它',
  'For that, use rerun': '如需计入，请用 rerun',
  'Reported as failed by {actor}': '由 {actor} 报告为失败',
  'is required, because the run is {state} and not unconfirmed': '必填，因为运行的状态是“{*state}”，而不是“待确认”',
  "is {attempt}, but the run is at attempt {attempt2}; only that attempt's result counts":
    '是 {attempt}，但运行已到第 {attempt2} 次尝试；只有这次尝试的结果有效',
  'The attempt has ended, and the run is {state}': '这次尝试已结束，运行的状态是“{*state}”',
  'The run is already cancelled': '运行已经取消',
  'the run has already ended as {state}': '运行已经结束，状态是“{*state}”',
  'is from before its job was deleted, which is not finished yet; try again shortly':
    '产生于任务删除之前，而删除尚未完成；请稍后再试',
  'the run is {state}; only one that is failed, skipped, unconfirmed or retrying can be retried':
    '运行的状态是“{*state}”；只有失败、已跳过、待确认或等待重试的运行才能重试',
  'was replaced by run {id} in a re-run; a retry would do its work twice':
    '在重跑中已被运行 {id} 取代；重试会把工作做两遍',
  'stands for many slots; backfill their range': '代表多个触发时间；请补跑它们所在的范围',
  'is a slot that has not come yet; to run the job now, use "run"': '是尚未到达的触发时间；要立即运行任务，请用“run”',
  'has no next slot to postpone, because its trigger has planned none':
    '没有可推迟的下一次运行，因为触发器没有任何计划',
  'has no next slot to postpone, because it is {state}': '没有可推迟的下一次运行，因为它{*state}',
  'must be after the next slot, {slot}': '必须晚于下一个触发时间 {slot}',
  'its next slot, {runKey}, has already fired or was cancelled': '它的下一个触发时间 {runKey} 已触发或已取消',
  'has no slots to backfill; only cron, every and at triggers do':
    '没有可补跑的触发时间；只有 cron、every 和 at 触发器才有',
  'is older than the {retention} of history, so Belfry cannot know which slots have run':
    '早于 {retention} 的历史保留期，Belfry 无法知道哪些触发时间运行过',
  'covers over {most} slots; split the range': '涉及超过 {most} 个触发时间；请拆分范围',
  'Shard {shard} of the timer is already {state}, so setting it again changes nothing':
    '定时器的分片 {shard} 的状态已是“{*state}”，再次设置不会有变化',
  'To arm it again, add rearm': '要重新启用，请加上 rearm',
  'The timer is already {state}, so setting it again changes nothing': '定时器的状态已是“{*state}”，再次设置不会有变化',
  'A command that was sent later has already set or cancelled this timer':
    '一条更晚发送的命令已经设置或取消了这个定时器',
  'The command was sent before the timer started or ended, so it does not arm it again':
    '这条命令发送于定时器开始或结束之前，因此不会重新启用它',
  'The timer is already set for that time': '定时器已经设在这个时间',
  'No timer had this key': '没有使用这个键的定时器',
  'If one is set later, it will not run': '之后即使设置了，它也不会运行',
  'has no earlier version': '没有更早的版本',
  'must be at most {current}, the current version': '不能大于当前版本 {current}',
  "version {version} is no longer kept; choose one from the job's versions":
    '版本 {version} 已不再保留；请从该任务的版本中选择',
  'The timer is already cancelled': '定时器已经取消',
  'The timer has started; it is too late': '定时器已开始运行，来不及了',
  'needs a handler, a queue or params to try': '需要给出要试用的 handler、queue 或 params',
  'has no canary': '没有灰度',
};
