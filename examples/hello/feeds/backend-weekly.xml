<?xml version="1.0" encoding="utf-8"?>
<!-- Made-up stories. They have no dates, so they never go stale. -->
<rss version="2.0">
  <channel>
    <title>Backend Weekly (sample)</title>
    <link>https://backend.example/</link>
    <description>A sample feed</description>
    <item>
      <title>What a Kafka consumer should commit, and when</title>
      <link>https://backend.example/kafka-commits?utm_source=rss</link>
      <description>Commit after the work and a crash repeats a message; commit before it and a crash loses one.</description>
    </item>
    <item>
      <title>A work queue in MySQL with SKIP LOCKED</title>
      <link>https://backend.example/skip-locked</link>
      <description>Many workers, one table, and no worker waits for another's rows.</description>
    </item>
    <item>
      <title>Your Redis lock has expired. Now what?</title>
      <link>https://backend.example/expired-locks</link>
      <description>Why a release must check its owner, and why the database still needs a guard of its own.</description>
    </item>
    <item>
      <title>Ten desk plants that survive a release week</title>
      <link>https://backend.example/plants</link>
      <description>This one has no keyword, so the digest leaves it out.</description>
    </item>
  </channel>
</rss>
