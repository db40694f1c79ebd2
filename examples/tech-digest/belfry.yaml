# yaml-language-server: $schema=../../docs/spec/belfry-file.schema.json
jobs:
  - key: digest.tech
    name: 技术早报
    trigger: { cron: "0 8 * * *", timezone: Asia/Shanghai }
    handler: digest
    owner: { channel: team }
    params:
      sources:
        - { url: "https://www.oschina.net/news/rss", timezone: Asia/Shanghai }
        - { url: "https://www.ruanyifeng.com/blog/atom.xml", weight: 2 }
        - https://news.ycombinator.com/rss
        - https://aws.amazon.com/blogs/aws/feed/
        - https://kubernetes.io/feed.xml
        - name: V2EX
          url: https://www.v2ex.com/api/topics/hot.json
          fields: { title: title, link: url, published: created, summary: content }
      keywords: { AI: 1, 大模型: 1, Kafka: 2, MySQL: 2, Redis: 2, Kubernetes: 1.5, TypeScript: 1, 开源: 1, 招聘: -3 }
      deliver:
        - { channel: team }
        - { channel: mail, list: tech-digest }

channels:
  - { name: team, type: dingtalk, url: "${secret:DINGTALK_URL}", secret: "${secret:DINGTALK_SECRET}" }
  - { name: mail, type: mail, url: "${secret:SMTP_URL}", from: "技术早报 <digest@example.com>" }
