package dev.belfry;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.belfry.internal.Json;
import dev.belfry.internal.Limits;
import dev.belfry.internal.Names;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/** A command for {@link BelfryClient#send}. It is immutable. A key is text, a whole number or a UUID. */
public final class Command {
  private final Map<String, Object> envelope;
  private final Map<String, Object> data;

  private Command(Map<String, Object> envelope, Map<String, Object> data) {
    this.envelope = envelope;
    this.data = data;
  }

  private static Command ofJob(String type, String job) {
    return new Command(Map.of("type", type, "job", Names.job(job)), Map.of());
  }

  private static Command ofRun(String type, String runId) {
    return new Command(Map.of("type", type), Map.of("runId", runId));
  }

  /** Creates or updates a job. The same definition as last time changes nothing. */
  public static Command add(JobDefinition job) {
    return new Command(Map.of("type", "add", "job", job.key()), job.fields());
  }

  public static Command stop(String job) {
    return ofJob("stop", job);
  }

  public static Command start(String job) {
    return ofJob("start", job);
  }

  /** Also cancels the job's waiting runs. */
  public static Command delete(String job) {
    return ofJob("delete", job);
  }

  /** Closes the job's breaker. */
  public static Command reset(String job) {
    return ofJob("reset", job);
  }

  public static Command cron(String job, String expression) {
    return ofJob("cron", job).with("cron", expression);
  }

  /** Gives the job the definition of the version before. */
  public static Command rollback(String job) {
    return ofJob("rollback", job);
  }

  public static Command rollback(String job, int version) {
    return rollback(job).with("version", version);
  }

  public static Command promoteCanary(String job) {
    return ofJob("promote-canary", job);
  }

  public static Command dropCanary(String job) {
    return ofJob("drop-canary", job);
  }

  /** Makes a run now. */
  public static Command run(String job) {
    return ofJob("run", job);
  }

  public static Command postpone(String job, Duration by) {
    return ofJob("postpone", job).with("by", by);
  }

  public static Command postpone(String job, Instant to) {
    return ofJob("postpone", job).with("to", to);
  }

  public static Command backfill(String job, Instant from, Instant to) {
    return ofJob("backfill", job).with("from", from).with("to", to);
  }

  /** Runs a range of business dates again. */
  public static Command rerun(String job, LocalDate from, LocalDate to) {
    return ofJob("rerun", job).with("from", from).with("to", to);
  }

  /** Sets or moves one future run. A delay below zero means now. */
  public static Command timer(String job, Object key, Duration in) {
    return ofJob("timer", job).key(key).with("in", in.isNegative() ? Duration.ZERO : in);
  }

  public static Command timer(String job, Object key, Instant at) {
    return ofJob("timer", job).key(key).with("at", Objects.requireNonNull(at, "at"));
  }

  public static Command cancelTimer(String job, Object key) {
    return ofJob("cancel-timer", job).key(key);
  }

  /** Ends a run that was handed over. The output may be null. */
  public static Command succeeded(String runId, int attempt, Object output) {
    return result(runId, attempt, "succeeded").with("output", output);
  }

  /** Fails an attempt that was handed over. */
  public static Command failed(String runId, int attempt, String error, boolean permanent) {
    return result(runId, attempt, "failed").with("error", error).with("permanent", permanent);
  }

  /** A heartbeat for a run that was handed over. */
  public static Command running(String runId, int attempt) {
    return result(runId, attempt, "running");
  }

  private static Command result(String runId, int attempt, String outcome) {
    return ofRun("result", runId).with("attempt", attempt).with("outcome", outcome);
  }

  public static Command cancelRun(String runId) {
    return ofRun("cancel-run", runId);
  }

  public static Command retryRun(String runId) {
    return ofRun("retry-run", runId);
  }

  /** A repeat with the same id has no further effect. The default is a new id for each send. */
  public Command id(String id) {
    return labelled("id", Names.key(id));
  }

  /** The W3C trace context for the run that this makes. */
  public Command traceparent(String traceparent) {
    return traceparent == null ? this : labelled("traceparent", traceparent);
  }

  /** For run. One key makes one run. */
  public Command key(Object key) {
    return with("key", Names.key(key));
  }

  /** For run and timer. */
  public Command input(Object input) {
    return with("input", input);
  }

  /** For run: the day that it is for. */
  public Command businessDate(LocalDate date) {
    return with("businessDate", date);
  }

  /** For rerun. Also runs the jobs after it again. */
  public Command downstream() {
    return with("downstream", true);
  }

  /** For rerun. The result says what would run, and nothing changes. */
  public Command dryRun() {
    return with("dryRun", true);
  }

  /** For timer. Sets it again even if it has started or ended. */
  public Command rearm() {
    return with("rearm", true);
  }

  /** For stop, start, delete, rollback and cancelRun. */
  public Command reason(String reason) {
    return with("reason", reason);
  }

  /** Sets any field of the command's data, such as {@code timezone}. Null leaves it out. */
  public Command with(String field, Object value) {
    Map<String, Object> changed = new LinkedHashMap<>(data);
    changed.compute(field, (name, old) -> value);
    return new Command(envelope, changed);
  }

  private Command labelled(String field, Object value) {
    Map<String, Object> changed = new HashMap<>(envelope);
    changed.put(field, value);
    return new Command(changed, data);
  }

  /** For the outbox: a delay must count from now, and a copy that arrives late must not undo a later command. */
  Command deferred() {
    Command once = labelled("once", true);
    return data.get("in") instanceof Duration in ? once.with("in", null).with("at", Instant.now().plus(in)) : once;
  }

  ObjectNode encode(JsonCodec codec, String actor) {
    ObjectNode command = Json.object().put("id", UUID.randomUUID().toString()).put("actor", actor);
    envelope.forEach((name, value) -> command.set(name, Json.plain(value)));
    ObjectNode fields = command.putObject("data");
    data.forEach((name, value) -> {
      if (Set.of("input", "output", "params").contains(name)) {
        fields.set(name, Json.encode(codec, value, "The " + name, Limits.MESSAGE_BYTES));
      } else {
        fields.set(name, Json.plain(plain(value)));
      }
    });
    Json.requireSize(command, "The command", Limits.MESSAGE_BYTES);
    return command;
  }

  private static Object plain(Object value) {
    if (value instanceof Map<?, ?> map) {
      Map<Object, Object> copy = new LinkedHashMap<>();
      map.forEach((name, member) -> copy.put(name, plain(member)));
      return copy;
    }
    if (value instanceof Collection<?> list) {
      return list.stream().map(Command::plain).toList();
    }
    if (value instanceof Duration duration) {
      return Json.duration(duration);
    }
    if (value instanceof ZoneId zone) {
      return JobDefinition.nameOf(zone);
    }
    return value instanceof Instant || value instanceof LocalDate ? value.toString() : value;
  }
}
