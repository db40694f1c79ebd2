# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
# What `docker compose up` runs. Its one edition needs no internet, and lands in Mailpit.
jobs:
  - key: hello.digest
    name: Sample tech digest
    trigger: { every: 1d }
    handler: digest
    params:
      sources:
        - content: ${file:../hello/feeds/backend-weekly.xml}
        - content: ${file:../hello/feeds/ops-notes.json}
      keywords: [Kafka, MySQL, Redis, Kubernetes, 定时任务]
      deliver: [{ channel: mail, to: team@example.com }]

channels:
  - { name: mail, type: mail, url: "${secret:SMTP_URL}", from: "Belfry <belfry@example.com>" }
