export const alerts = {
  'Those after {job} were not looked at': '{job} 之后的任务没有检查',
  'The server cannot use it: {fault}': '服务器无法使用它：{?fault}',
  'schema registry': 'Schema 注册中心',
  'It answers': '响应正常',
  'Triggers fire on time': '触发器都按时触发',
  'Something has been due for {lateness}': '有任务已到期 {lateness} 仍未触发',
  'Is a scheduler running?': '调度器在运行吗？',
  '{workers} live': '{workers} 个在线',
  '{unconfirmed} unconfirmed; see "belfry run list --state unconfirmed"':
    '{unconfirmed} 个待确认；请查看“belfry run list --state unconfirmed”',
  'dead letters': '死信',
  '{letters} not replayed; see "belfry dead-letter list"': '{letters} 条未重放；请查看“belfry dead-letter list”',
  'zone rules': '时区规则',
  'Version {zoneRulesVersion}': '版本 {zoneRulesVersion}',
  'Version {zoneRulesVersion}, but another process has newer rules or calendars':
    '版本 {zoneRulesVersion}，但另一个进程的规则或日历更新',
  'Upgrade them all': '请全部升级',
  'Its target is failing ({cause})': '它的目标持续失败（{?cause}）',
  'Its runs wait, and go on by themselves once the target works': '它的运行在等待，目标恢复后会自动继续',
  '"belfry job reset {job}" tries them now': '可以用“belfry job reset {job}”立即尝试',
  'A message on {topic} was not used: {reason}': '{topic} 上有一条消息未被使用：{?reason}',
  'Fix the cause, then replay or delete the dead letters': '请先排除原因，再重放或删除死信',
  '{count} messages were not used': '有 {count} 条消息未被使用',
  'The latest, on {topic}: {reason}': '最近一条在 {topic} 上：{?reason}',
  'Correct it, then send what is missing today with "belfry job run {job}"':
    '请更正，再用“belfry job run {job}”补发今天缺少的内容',
  'Run {id} has held the job since {since}, where its runs usually take {usual} at most, so no slot runs':
    '运行 {id} 从 {since} 起一直占用该任务，而它的运行通常最多只需 {usual}，因此之后的触发时间都没有运行',
  'If it hangs, end it with "belfry run cancel {id}", and give the job a shorter timeout':
    '如果它卡住了，请用“belfry run cancel {id}”结束它，并缩短任务的 timeout',
  'Run {id} has held the job since {since}, so no slot runs':
    '运行 {id} 从 {since} 起一直占用该任务，因此之后的触发时间都没有运行',
  'Since {since}, each run has been replaced by the next before it finished':
    '从 {since} 起，每个运行都在结束前被下一个取代',
  'Give the runs more time, or change overlap': '请给运行留更多时间，或修改 overlap',
  'Belfry may not read it': 'Belfry 没有读取它的权限',
  'Kafka does not answer': 'Kafka 没有响应',
  '{fault}; "belfry doctor" says more': '{+fault}；详情见“belfry doctor”',
  'The schedulers may be far behind, or a producer may have left a transaction open, which hides all that follows it':
    '可能是调度器严重滞后，也可能是某个生产者的事务没有结束，挡住了之后的所有消息',
  'The schema registry cannot be used, so the messages wait; "belfry doctor" says more':
    'Schema 注册中心不可用，消息只能等待；详情见“belfry doctor”',
  'Its due runs are held, because its cancelOn topic {topic} is not being read':
    '它到期的运行被暂扣，因为 cancelOn 主题 {topic} 没有被读取',
  'Its topic {unread} is not being read, so its events make no runs':
    '它的主题 {unread} 没有被读取，因此事件不会产生运行',
  'The topic {missing} does not exist': '主题 {missing} 不存在',
  'Create it, or correct its name in the job': '请创建它，或更正任务中的主题名',
  'Its cancelOn topic {topic} does not exist, so nothing cancels its runs, and they go ahead':
    '它的 cancelOn 主题 {topic} 不存在，因此运行不会被取消，将照常执行',
  'The commands on {unread} are not being read': '{unread} 上的命令没有被读取',
  'channel {job} for {sender}': '渠道 {job}（{sender}）',
  'channel {job}': '渠道 {job}',
  'In trouble since {openedAt} ({kind}: {value})': '从 {openedAt} 起出现问题（{kind}：{?value}）',
  'The alert was given to the channel {toldTo}': '告警已交给渠道 {toldTo}',
  'Nobody was alerted; set owner.channel or BELFRY_ALERT_CHANNEL':
    '没有人收到告警；请设置 owner.channel 或 BELFRY_ALERT_CHANNEL',
  'Nobody was alerted; is a notifier running?': '没有人收到告警；通知服务在运行吗？',
  '{length} of its alerts failed in the last day; the latest is run {id}: {error}':
    '过去一天有 {length} 条告警发送失败；最近一条是运行 {id}：{?error}',
  'There is no channel "{alertChannel}"': '没有渠道“{alertChannel}”',
  'Its latest send failed: {cause}': '最近一次发送失败：{?cause}',
  'Its breaker is {state}, with {waiting} waiting: {cause}': '它的熔断器{*state}，有 {waiting} 个在等待：{?cause}',
  '{cause}; the last said: {cause2}': '{+cause}；最后一次的错误：{?cause2}',
  'It names the channel "{name}", which does not exist': '它指定的渠道“{name}”不存在',
  'They go out by themselves once it works, or fail after {expireAfter}':
    '渠道恢复后它们会自动发出，否则在 {expireAfter} 后失败',
  'The channel is failing: {cause}': '渠道持续失败：{?cause}',
  '{count} waiting, the oldest for {waited}': '有 {count} 个在等待，最久的已等待 {waited}',
  'The workers are busy': '执行器都在忙',
  'It was acknowledged by {acknowledgedBy}': '已由 {acknowledgedBy} 认领',
  'It is silenced until {silencedUntil}': '已静默到 {silencedUntil}',
  'Run {id} has been running for {took}, and its maxDuration is {limit}':
    '运行 {id} 已执行 {took}，而它的 maxDuration 是 {limit}',
  'It is still running': '它仍在继续',
  'Run {id} was cancelled': '运行 {id} 已被取消',
  'The next success ends this incident': '下一次运行成功后，此故障即结束',
  'Run {id} took {took}, and its maxDuration is {limit}': '运行 {id} 用时 {took}，而它的 maxDuration 是 {limit}',
  'Its alerts reach nobody': '没有人会收到它的告警',
  'Set owner.channel, or BELFRY_ALERT_CHANNEL': '请设置 owner.channel 或 BELFRY_ALERT_CHANNEL',
  'Its alerts have no recipient on the channel "{name}"': '它的告警在渠道“{name}”上没有收件人',
  'Add a to or a phone beside that channel, or to everybody in the rota':
    '请在该渠道旁填写 to 或 phone，或为值班表中的每个人填写',
  'It names the rota "{name}", which does not exist': '它指定的值班表“{name}”不存在',
  'there is no incident {id}': '没有故障 {id}',
  'ends by itself once its cause is gone; acknowledge or silence it meanwhile':
    '会在原因消除后自动结束；在此之前可以认领或静默它',
  'must end within {silenceDays} days': '必须在 {silenceDays} 天内结束',
  'There may be at most {silences} silences; end some first': '最多只能有 {silences} 个静默；请先结束一些',
  'there is no silence {id}': '没有静默 {id}',
  'Its deadlines cannot be worked out ({error})': '无法算出它的截止时间（{?error}）',
  'The slot {late} had not succeeded {within} after its time': '触发时间 {late} 过去 {within} 后，运行仍未成功',
  'By {deadline}, no run had succeeded that was planned for {time} or later':
    '截至 {deadline}，计划时间不早于 {time} 的运行都没有成功',
  'No run has succeeded since {since}, and one should every {every}':
    '从 {since} 起没有运行成功过，而它应当每 {every} 成功一次',
  'has no override in this rota': '在这个值班表中没有替班',
  'there is no rota "{name}"; add it under "rotas" in a belfry file':
    '没有值班表“{name}”；请在 belfry 文件的“rotas”下添加',
  'There may be at most {rotas} rotas; delete some first': '最多只能有 {rotas} 个值班表；请先删除一些',
  'Nobody was called, because its incidents were acknowledged, resolved or silenced meanwhile':
    '没有拨打电话，因为相关故障在此期间已被认领、解决或静默',
};
