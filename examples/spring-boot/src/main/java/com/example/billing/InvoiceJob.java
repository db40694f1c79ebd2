package com.example.billing;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.stereotype.Component;

/** All that the service knows of Belfry: two commands out, one message in. */
@Component
class InvoiceJob {
  private static final String JOB = "billing.issue-invoices";
  private static final ZoneId ZONE = ZoneId.of("Asia/Shanghai");

  record Run(String runId, int attempt, Instant scheduledFor, JsonNode input) {}

  private final Invoices invoices;
  private final KafkaTemplate<String, String> kafka;
  private final ObjectMapper json;

  @Value("${belfry.commands-topic}")
  private String commandsTopic;

  @Value("${billing.runs-topic}")
  private String runsTopic;

  InvoiceJob(Invoices invoices, KafkaTemplate<String, String> kafka, ObjectMapper json) {
    this.invoices = invoices;
    this.kafka = kafka;
    this.json = json;
  }

  /** Safe at every boot: an add that repeats the last one changes nothing. */
  @EventListener(ApplicationReadyEvent.class)
  void register() throws JsonProcessingException {
    send("add", Map.of(
        "name", "Issue last month's invoices",
        "trigger", Map.of("cron", "0 0 2 1 * *", "dialect", "spring", "timezone", ZONE.getId()),
        "handler", "publish",
        "params", Map.of("topic", runsTopic, "awaitResult", true),
        "timeout", "4m"));
  }

  @KafkaListener(topics = "${billing.runs-topic}")
  void onRun(String message) throws JsonProcessingException {
    Run run = json.readValue(message, Run.class);
    Map<String, Object> result = new HashMap<>(Map.of("runId", run.runId(), "attempt", run.attempt()));
    try {
      result.putAll(Map.of("outcome", "succeeded", "output", Map.of("invoices", invoices.issue(monthOf(run)))));
    } catch (RuntimeException error) {
      boolean isBadInput = error instanceof DateTimeParseException;
      result.putAll(Map.of("outcome", "failed", "error", error.toString(), "permanent", isBadInput));
    }
    send("result", result);
  }

  /** Goes by the planned time and not the clock, so that a late or backfilled run bills the right month. */
  private static YearMonth monthOf(Run run) {
    if (run.input().hasNonNull("month")) return YearMonth.parse(run.input().get("month").asText());
    return YearMonth.from(run.scheduledFor().atZone(ZONE)).minusMonths(1);
  }

  /** Waits for the brokers, so that the listener commits a run's message only once its result is stored. */
  private void send(String type, Map<String, Object> data) throws JsonProcessingException {
    String command = json.writeValueAsString(Map.of("type", type, "job", JOB, "actor", "billing", "data", data));
    kafka.send(commandsTopic, JOB, command).join();
  }
}
