# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
jobs:
  - key: hello.tick
    name: Say hello every five seconds
    trigger: { cron: "*/5 * * * * *", timezone: UTC }
    handler: greet
    params: { name: world }

  # Works offline. Its one edition lands in .belfry/outbox; examples/tech-digest has real sources.
  - key: hello.digest
    name: Sample tech digest
    trigger: { every: 1d }
    handler: digest
    params:
      sources:
        - content: ${file:feeds/backend-weekly.xml}
        - content: ${file:feeds/ops-notes.json}
      keywords: [Kafka, MySQL, Redis, Kubernetes, 定时任务]
      deliver: [{ channel: outbox }]

channels:
  - { name: outbox, type: file, url: outbox }
