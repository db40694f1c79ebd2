# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
jobs:
  - key: hello.tick
    name: Say hello every five seconds
    trigger: { cron: "*/5 * * * * *", timezone: UTC }
    handler: greet
    params: { name: world }
