# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
jobs:
  - key: reconcile.compare
    name: Compare our books with the bank's, a quarter of the accounts in each shard
    trigger: { cron: "0 2 * * *", timezone: Asia/Shanghai }
    handler: compare
    params:
      folder: ${env:STATEMENTS}
    shards: 4

  - key: reconcile.summary
    name: Add up what the shards found
    trigger: { after: { jobs: [reconcile.compare] } }
    handler: summarize
